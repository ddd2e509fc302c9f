"""A loop of withColumn calls in PySpark. Run it with spark-submit, without and with Bellows."""

import argparse
import time

from pyspark.sql import SparkSession
from pyspark.sql import functions as F


def build_and_run(days, calls):
    for i in range(calls):
        days = days.withColumn(f"feature_{i}", F.col("day_number") * i + F.col("week"))
    days.write.format("noop").mode("append").save()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds days")
    parser.add_argument("calls", type=int, nargs="+", help="the length of each loop to time")
    args = parser.parse_args()
    spark = SparkSession.builder.appName("withColumn loop").getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    days = spark.read.parquet(f"{args.data}/days")

    for calls in args.calls:
        start = time.perf_counter()
        build_and_run(days, calls)
        print(f"{calls} calls: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
