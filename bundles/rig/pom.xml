<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.hotbay</groupId>
    <artifactId>hotbay-parent</artifactId>
    <version>1.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>hotbay-rig</artifactId>
  <name>Hotbay test rig</name>
  <description>Real devices for unit tests, without OSGi. Not a bundle.</description>

  <properties>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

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
      <artifactId>dev.hotbay.ffm</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>dev.hotbay.device</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>dev.hotbay.pinned</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>dev.hotbay.driver.host</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>hotbay-shared</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>osgi.core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>osgi.annotation</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>org.osgi.service.component</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>org.osgi.service.component.annotations</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>org.osgi.service.metatype.annotations</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>org.osgi.service.cm</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
