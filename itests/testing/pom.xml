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

  <artifactId>hotbay-testing</artifactId>
  <name>Hotbay testing</name>
  <description>Emulated accelerators for an application's tests.</description>

  <properties>
    <!-- A machine without a C compiler still installs Hotbay. The jar then says what it lacks. -->
    <emulators>optional</emulators>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.hotbay</groupId>
      <artifactId>hotbay</artifactId>
    </dependency>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>osgi.annotation</artifactId>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <phase>process-classes</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${project.basedir}/src/main/sh/pack-emulators</executable>
              <arguments>
                <argument>${java.home}/bin/jar</argument>
                <argument>${project.build.outputDirectory}/dev/hotbay/testing/${os.name}-${os.arch}.zip</argument>
                <argument>${project.build.outputTimestamp}</argument>
                <argument>${emulators}</argument>
              </arguments>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>biz.aQute.bnd</groupId>
        <artifactId>bnd-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>release</id>
      <properties>
        <emulators>required</emulators>
      </properties>
    </profile>
  </profiles>
</project>
