<configuration>
  <include resource="org/springframework/boot/logging/logback/defaults.xml"/>
  <include resource="org/springframework/boot/logging/logback/console-appender.xml"/>
  <root level="WARN">
    <appender-ref ref="CONSOLE"/>
  </root>
  <!-- It reports a missing Docker engine as an error; the tests then use a local Redis. -->
  <logger name="org.testcontainers" level="OFF"/>
</configuration>
