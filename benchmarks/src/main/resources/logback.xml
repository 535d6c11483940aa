<configuration>
  <include resource="org/springframework/boot/logging/logback/defaults.xml"/>
  <include resource="org/springframework/boot/logging/logback/console-appender.xml"/>
  <root level="WARN">
    <appender-ref ref="CONSOLE"/>
  </root>
  <logger name="org.testcontainers" level="OFF"/>
  <!-- A peer's Cluster client warns of the stopped replicas, in the middle of the tables. -->
  <logger name="io.lettuce" level="ERROR"/>
  <!-- It warns of annotations in the gateway's own settings. -->
  <logger name="org.hibernate.validator" level="ERROR"/>
</configuration>
