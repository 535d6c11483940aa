<configuration>
  <include resource="org/springframework/boot/logging/logback/defaults.xml"/>
  <include resource="org/springframework/boot/logging/logback/console-appender.xml"/>
  <!-- It reports a missing Docker as an error. -->
  <logger name="org.testcontainers" level="off"/>
  <root level="error">
    <appender-ref ref="CONSOLE"/>
  </root>
</configuration>
