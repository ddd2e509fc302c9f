"""Prints the python-udf advice after a built-in function, and then after a UDF."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = (
    SparkSession.builder.config("spark.sql.extensions", "dev.bellows.BellowsExtensions")
    .config("spark.bellows.minBytes", "0")
    .config("spark.ui.enabled", "false")
    .getOrCreate()
)
spark.sparkContext.setLogLevel("ERROR")


@F.udf("string")
def shout(text):
    return text.upper()


names = spark.range(1000).select(F.col("id").cast("string").alias("name"))
for upper in (F.upper, shout):
    names.select(upper("name")).collect()
    advice = spark.sql("SELECT * FROM bellows_report() WHERE rule = 'python-udf'")
    print("advice", advice.collect(), flush=True)
