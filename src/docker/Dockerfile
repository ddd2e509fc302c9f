# From the root of the checkout, after `mvn -Pspark-4.1 -DskipTests package`:
#   docker build -f src/docker/Dockerfile -t spark-bellows .
ARG SPARK_IMAGE=apache/spark:4.1.1-scala2.13-java17-python3-ubuntu
FROM ${SPARK_IMAGE}

ARG JAR=target/bellows-spark-4.1_2.13-0.1.0.jar
COPY ${JAR} /opt/spark/jars/
COPY src/docker/spark-defaults.conf /opt/spark/conf/
