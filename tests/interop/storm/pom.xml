<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars that scripts/with-storm fetches. Nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>freshet</groupId>
  <artifactId>storm-interop</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <storm.version>3.2.0</storm.version>
    <!-- Maven Central lacks these jars of 3.2.0, and the parent POM of 2.8.4. -->
    <multilang.version>2.8.3</multilang.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>storm-server</artifactId>
      <version>${storm.version}</version>
      <exclusions>
        <!-- A second logging back end. -->
        <exclusion>
          <groupId>org.slf4j</groupId>
          <artifactId>slf4j-reload4j</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>multilang-javascript</artifactId>
      <version>${multilang.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.storm</groupId>
      <artifactId>multilang-python</artifactId>
      <version>${multilang.version}</version>
    </dependency>
  </dependencies>
</project>
