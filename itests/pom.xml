<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.hotbay</groupId>
    <artifactId>hotbay-parent</artifactId>
    <version>1.1.0</version>
  </parent>

  <artifactId>hotbay-itests</artifactId>
  <packaging>pom</packaging>
  <name>Hotbay integration tests</name>
  <description>Tests of the whole product, and what they run on.</description>

  <properties>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <modules>
    <module>emulators</module>
    <module>testing</module>
    <module>drivers</module>
    <module>abi</module>
    <module>osgi</module>
    <module>repository</module>
    <module>system</module>
  </modules>
</project>
