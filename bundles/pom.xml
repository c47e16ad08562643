<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.hotbay</groupId>
    <artifactId>hotbay-parent</artifactId>
    <version>1.1.0</version>
  </parent>

  <artifactId>hotbay-bundles</artifactId>
  <packaging>pom</packaging>
  <name>Hotbay bundles</name>
  <description>What every bundle is built with.</description>

  <dependencies>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>osgi.core</artifactId>
      <scope>provided</scope>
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

  <modules>
    <module>shared</module>
    <module>rig</module>
    <module>dev.hotbay.dlpack</module>
    <module>dev.hotbay.api</module>
    <module>dev.hotbay.ffm</module>
    <module>dev.hotbay.device</module>
    <module>dev.hotbay.driver.host</module>
    <module>dev.hotbay.driver.cuda</module>
    <module>dev.hotbay.driver.rocm</module>
    <module>dev.hotbay.driver.ascend</module>
    <module>dev.hotbay.driver.opencl</module>
    <module>dev.hotbay.pinned</module>
    <module>dev.hotbay.collective</module>
    <module>dev.hotbay.collective.shm</module>
    <module>dev.hotbay.collective.mpi</module>
    <module>dev.hotbay.collective.nccl</module>
    <module>dev.hotbay.collective.rccl</module>
    <module>dev.hotbay.collective.hccl</module>
    <module>dev.hotbay.storage</module>
    <module>dev.hotbay.storage.cufile</module>
    <module>dev.hotbay.storage.hipfile</module>
    <module>dev.hotbay.engine.onnx</module>
    <module>dev.hotbay.safetensors</module>
    <module>dev.hotbay.model</module>
    <module>dev.hotbay.python</module>
    <module>dev.hotbay.conformance</module>
    <module>dev.hotbay.console</module>
    <module>dev.hotbay.deploy</module>
    <module>dev.hotbay.monitor</module>
    <module>dev.hotbay.micrometer</module>
    <module>dev.hotbay.demo</module>
    <module>dev.hotbay.bench</module>
  </modules>

  <build>
    <plugins>
      <plugin>
        <groupId>biz.aQute.bnd</groupId>
        <artifactId>bnd-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
