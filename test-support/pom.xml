<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.verbatim</groupId>
    <artifactId>verbatim-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>test-support</artifactId>
  <description>What the tests of the vendor providers share</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.verbatim</groupId>
      <artifactId>rdma-softnic</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
