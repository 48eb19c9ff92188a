<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars that bench/engines/run-java fetches. Nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>freshet</groupId>
  <artifactId>flink-bench</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-clients</artifactId>
      <!-- Maven Central lacks two parent POMs of 2.4.0. -->
      <version>2.3.1</version>
    </dependency>
  </dependencies>
</project>
