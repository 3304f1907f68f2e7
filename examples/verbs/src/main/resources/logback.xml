<configuration>
  <appender name="errors" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%d{HH:mm:ss.SSS} %-5level %logger{0}: %msg%n</pattern></encoder>
  </appender>
  <!-- Verbatim logs through SLF4J, under io.verbatim. -->
  <root level="INFO"><appender-ref ref="errors"/></root>
</configuration>
