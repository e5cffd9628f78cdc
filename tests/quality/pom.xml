<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>rowstamp</groupId>
  <artifactId>quality-jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>com.sparkutils</groupId>
      <artifactId>quality_4.0.0.oss_4.0_2.13</artifactId>
      <version>0.1.3.1</version>
    </dependency>
  </dependencies>
</project>
