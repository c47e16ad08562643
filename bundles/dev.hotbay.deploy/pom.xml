<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.hotbay</groupId>
    <artifactId>hotbay-bundles</artifactId>
    <version>1.1.0</version>
  </parent>

  <artifactId>dev.hotbay.deploy</artifactId>
  <name>Hotbay deployer</name>
  <description>Deploys stacks in order, keeps one core, and reports bundles that do not resolve.</description>

  <dependencies>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>dev.hotbay.api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>dev.hotbay.dlpack</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>hotbay-shared</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.felix</groupId>
      <artifactId>org.apache.felix.fileinstall</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
