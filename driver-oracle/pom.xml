<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.verbatim</groupId>
    <artifactId>verbatim-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>driver-oracle</artifactId>
  <description>Compares the Java drivers with the vendors' stock C drivers</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.verbatim</groupId>
      <artifactId>rdma-uverbs</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.verbatim</groupId>
      <artifactId>rdma-softnic</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.verbatim</groupId>
      <artifactId>provider-mlx4</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.verbatim</groupId>
      <artifactId>provider-mlx5</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.verbatim</groupId>
      <artifactId>provider-hns</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>io.verbatim</groupId>
      <artifactId>provider-qed</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
