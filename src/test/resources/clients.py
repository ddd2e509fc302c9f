"""Checks PySpark programs against plain Python: through Spark Connect if given its address."""

import sys
from collections import Counter

import pandas as pd
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

DELTA = "io.delta.sql.DeltaSparkSessionExtension"
ROWS = 2000

remote = sys.argv[1] if len(sys.argv) > 1 else None
if remote:
    spark = SparkSession.builder.remote(remote).getOrCreate()
else:
    # As a job for Delta does, which replaces the image's value.
    spark = (
        SparkSession.builder.config("spark.sql.extensions", DELTA)
        .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
        .getOrCreate()
    )
    spark.sparkContext.setLogLevel("WARN")
    print("parser:", spark._jsparkSession.sessionState().sqlParser().getClass().getSimpleName())
print("version:", spark.conf.get("spark.bellows.version", None))
spark.conf.set("spark.bellows.minBytes", "0")
spark.conf.set("spark.sql.shuffle.partitions", "2")
spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "2k")


def check(name, frame, expected):
    rows = Counter(tuple(row) for row in frame.collect())
    assert rows and rows == Counter(expected), (name, rows)
    print("right:", name)


@F.udf("long")
def doubled(n):
    return 2 * n


@F.pandas_udf("long")
def tripled(n: pd.Series) -> pd.Series:
    return 3 * n


sales = spark.range(0, ROWS, 1, 2).withColumn("customer", (F.col("id") % 50).cast("int"))
links = [sales]
for i in range(12):
    links.append(links[-1].withColumn("n", links[-1]["id"] + i))
chain = links[-1]

check(
    "an ancestor's column",
    chain.where(links[3]["n"] < 5).select("id", "n"),
    [(i, i + 11) for i in range(3)],
)
check(
    "UDFs",
    chain.withColumn("a", doubled(chain["n"])).withColumn("b", tripled("a")).select("b").where("id < 9"),
    [(6 * (i + 11),) for i in range(9)],
)

other = spark.range(5).withColumn("n", F.col("id") + 11)
check(
    "columns of one name",
    chain.join(other, chain["n"] == other["n"] + 1).select(chain["id"], other["id"]),
    [(i + 1, i) for i in range(5)],
)
try:
    chain.select(other["n"]).collect()
except AnalysisException:
    print("right: a stranger's column is refused")

# Too large by Spark's estimate to be broadcast.
customers = spark.range(0, 400, 1, 2).where("id < 40")
customers = customers.select(F.col("id").cast("string").alias("key"), (F.col("id") % 4).alias("city"))
keyed = sales.withColumn("key", sales["id"].cast("string"))
check(
    "lookup",
    keyed.join(customers, keyed["key"] == customers["key"]).groupBy(customers["city"]).count(),
    [(city, 10) for city in range(4)],
)

sales.createOrReplaceTempView("sales")
check(
    "SQL",
    spark.sql("SELECT id, customer FROM sales FULL JOIN range(-3, 9) USING (id) WHERE id < 2"),
    [(i, None if i < 0 else i) for i in range(-3, 2)],
)

for row in spark.sql("SELECT DISTINCT outcome, rule FROM bellows_report()").collect():
    print(f"{row.outcome}: {row.rule}")
another = SparkSession.builder.remote(remote).create() if remote else spark.newSession()
print("another session's report:", another.sql("SELECT * FROM bellows_report()").collect())
