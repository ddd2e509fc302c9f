package dev.bellows.filter;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.Not;
import org.apache.spark.sql.sources.PrunedFilteredScan;
import org.apache.spark.sql.types.StructType;

/** An outside source that, like many databases, ignores case when it evaluates {@code <>}. */
final class CaseBlindTable extends BaseRelation implements PrunedFilteredScan {
  private final SQLContext context;

  CaseBlindTable(SQLContext context) {
    this.context = context;
  }

  @Override
  public SQLContext sqlContext() {
    return context;
  }

  @Override
  public StructType schema() {
    return StructType.fromDDL("city STRING");
  }

  @Override
  public RDD<Row> buildScan(String[] columns, Filter[] filters) {
    List<Row> rows =
        Stream.of("CITY1", "city2")
            .filter(city -> Arrays.stream(filters).noneMatch(filter -> rejects(filter, city)))
            .map(RowFactory::create)
            .toList();
    return JavaSparkContext.fromSparkContext(context.sparkContext()).parallelize(rows).rdd();
  }

  private static boolean rejects(Filter filter, String city) {
    return filter instanceof Not not
        && not.child() instanceof EqualTo equal
        && city.equalsIgnoreCase(equal.value().toString());
  }
}
