"""Monthly totals, untuned, in PySpark. Run it with spark-submit, without and with Bellows."""

import argparse
import time

from pyspark.sql import SparkSession
from pyspark.sql import functions as F


def with_text_key(table):
    return table.withColumn("customer_id", F.col("customer_id").cast("string"))


def monthly_totals(spark, data):
    sales = (
        spark.read.parquet(f"{data}/sales")
        .filter(F.col("day").between("2026-01-01", "2026-12-31"))
        .select("sale_id", "day", "customer_id", "product_id", "amount")
        .dropna(subset=["customer_id", "amount"])
    )
    customers = spark.read.parquet(f"{data}/customers")
    return (
        with_text_key(sales)
        .join(with_text_key(customers), "customer_id", "left")
        .groupBy(F.year("day").alias("year"), F.month("day").alias("month"), "city")
        .agg(F.sum("amount").alias("total"), F.count("*").alias("sales"))
    )


def checksum(totals):
    """Ignores row order, and rounds to cents because the last digits of a float sum vary."""
    row_hash = F.xxhash64("year", "month", "city", F.round("total", 2), "sales")
    return totals.agg(F.hex(F.bit_xor(row_hash))).first()[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the folder that holds sales and customers")
    parser.add_argument("output", help="a folder for the result; it must not exist yet")
    args = parser.parse_args()
    spark = SparkSession.builder.appName("Monthly totals").getOrCreate()
    spark.sparkContext.setLogLevel("WARN")

    start = time.perf_counter()
    monthly_totals(spark, args.data).write.partitionBy("year", "month").parquet(args.output)
    seconds = time.perf_counter() - start

    totals = spark.read.parquet(args.output)
    print(f"Monthly totals: {seconds:.2f} s, {totals.count()} rows, checksum {checksum(totals)}")


if __name__ == "__main__":
    main()
