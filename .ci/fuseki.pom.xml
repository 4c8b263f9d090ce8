<!-- Names the jars of the Jena Fuseki server that the store tests run against. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>quadmill</groupId>
  <artifactId>fuseki-for-tests</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.jena</groupId>
      <artifactId>jena-fuseki-main</artifactId>
      <version>${fuseki.version}</version>
    </dependency>
  </dependencies>
</project>
