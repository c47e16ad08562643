<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.hotbay</groupId>
    <artifactId>hotbay-bundles</artifactId>
    <version>1.1.0</version>
  </parent>

  <artifactId>dev.hotbay.safetensors</artifactId>
  <name>Hotbay safetensors</name>
  <description>Loads and saves safetensors checkpoints.</description>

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
      <artifactId>hotbay-shared</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>hotbay-rig</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>dev.hotbay.storage</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <environmentVariables>
            <!-- Apart from what the user shares. -->
            <HOTBAY_SOCKET_DIR>${project.build.directory}/sockets</HOTBAY_SOCKET_DIR>
          </environmentVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
