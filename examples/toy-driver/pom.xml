<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.example</groupId>
    <artifactId>hotbay-examples</artifactId>
    <version>1.0.0</version>
  </parent>

  <artifactId>toy-driver</artifactId>

  <dependencies>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>dev.hotbay.api</artifactId>
      <version>${hotbay.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>dev.hotbay.ffm</artifactId>
      <version>${hotbay.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>org.osgi.service.component.annotations</artifactId>
      <version>1.5.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>hotbay</artifactId>
      <version>${hotbay.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>biz.aQute.bnd</groupId>
        <artifactId>bnd-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
