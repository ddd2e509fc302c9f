<?xml version="1.0" encoding="UTF-8"?>
<!-- Failures reach the user as exceptions. The appender keeps Spark from installing its own. -->
<Configuration>
  <Appenders>
    <Console name="stderr" target="SYSTEM_ERR"/>
  </Appenders>
  <Loggers>
    <Root level="off">
      <AppenderRef ref="stderr"/>
    </Root>
  </Loggers>
</Configuration>
