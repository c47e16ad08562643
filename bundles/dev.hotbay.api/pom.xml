<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.hotbay</groupId>
    <artifactId>hotbay-bundles</artifactId>
    <version>1.1.0</version>
  </parent>

  <artifactId>dev.hotbay.api</artifactId>
  <name>Hotbay API</name>
  <description>What applications import and what vendors implement.</description>

  <properties>
    <bnd.baseline.skip>false</bnd.baseline.skip>
    <javadoc.excluded>*.internal:*.internal.*</javadoc.excluded>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>dev.hotbay.dlpack</artifactId>
    </dependency>
  </dependencies>
</project>
