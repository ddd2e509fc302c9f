package dev.bellows.benchmarks.tpc;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import com.google.common.collect.Iterators;
import io.trino.tpcds.Results;
import io.trino.tpcds.Session;
import io.trino.tpcds.Table;
import io.trino.tpcds.column.ColumnType;
import io.trino.tpch.TpchColumnType;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;

/** The tables of a query suite, from Trino's generators. */
public enum Suite {
  TPCH {
    @Override
    List<String> tables() {
      return TpchTable.getTables().stream().map(TpchTable::getTableName).toList();
    }

    @Override
    List<Field> fields(String table) {
      return TpchTable.getTable(table).getColumns().stream()
          .map(column -> new Field(column.getColumnName(), typeOf(column.getType())))
          .toList();
    }

    @Override
    Iterator<String> lines(String table, double scale, int part, int parts) {
      return Iterators.transform(
          TpchTable.getTable(table).createGenerator(scale, part, parts).iterator(), TpchEntity::toLine);
    }
  },

  TPCDS {
    @Override
    List<String> tables() {
      return Table.getBaseTables().stream().filter(table -> table != Table.DBGEN_VERSION).map(Table::getName).toList();
    }

    @Override
    List<Field> fields(String table) {
      // The queries know one column by an older name.
      return Arrays.stream(Table.getTable(table).getColumns())
          .map(column -> new Field(column.getName().replace("review_date_sk", "review_date"), typeOf(column.getType())))
          .toList();
    }

    @Override
    Iterator<String> lines(String name, double scale, int part, int parts) {
      Table table = Table.getTable(name);
      Session session =
          Session.getDefaultSession().withTable(table).withScale(scale).withParallelism(parts).withChunkNumber(part);
      return Iterators.transform(
          Results.constructResults(table, session).iterator(), rows -> StringUtils.join(rows.get(0), '|'));
    }
  };

  record Field(String name, String type) {}

  abstract List<String> tables();

  abstract List<Field> fields(String table);

  /** One part of a table, counted from 1, with {@code |} between fields and nothing for null. */
  abstract Iterator<String> lines(String table, double scale, int part, int parts);

  /** As {@code -Djobs} takes it, and the folder of its queries on the class path. */
  String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  public static Optional<Suite> named(String label) {
    return Arrays.stream(values()).filter(suite -> suite.label().equals(label)).findFirst();
  }

  private static String typeOf(TpchColumnType type) {
    return switch (type.getBase()) {
      case IDENTIFIER -> "BIGINT";
      case INTEGER -> "INT";
      case DATE -> "DATE";
      case DOUBLE -> "DECIMAL(12, 2)";
      case VARCHAR -> "STRING";
    };
  }

  private static String typeOf(ColumnType type) {
    return switch (type.getBase()) {
      case IDENTIFIER, INTEGER -> "INT";
      case DATE -> "DATE";
      case DECIMAL -> "DECIMAL(%s, %s)".formatted(type.getPrecision().orElseThrow(), type.getScale().orElseThrow());
      case VARCHAR, CHAR, TIME -> "STRING";
    };
  }
}
