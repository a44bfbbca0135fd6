import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Random;
import org.sqlite.Collation;
import org.sqlite.Function;

/** Loads sensor readings into SQLite, which calls back into Java to filter and sort them. */
public class SqliteReadings {

    static final int READINGS = 25_000;

    public static void main(String[] args) throws Exception {
        Laps.run(args, () -> {
            try (Connection db = DriverManager.getConnection("jdbc:sqlite::memory:")) {
                defineCallbacks(db);
                return "duplicates=" + load(db) + " " + query(db);
            }
        });
    }

    static void defineCallbacks(Connection db) throws SQLException {
        Function.create(
            db,
            "fingerprint",
            new Function() {
                @Override
                protected void xFunc() throws SQLException {
                    result(value_text(0).hashCode() ^ Arrays.hashCode(value_blob(1)));
                }
            }
        );
        Collation.create(
            db,
            "shortest",
            new Collation() {
                @Override
                protected int xCompare(String a, String b) {
                    return a.length() != b.length() ? a.length() - b.length() : a.compareTo(b);
                }
            }
        );
    }

    static int load(Connection db) throws SQLException {
        Random random = new Random(17);
        int duplicates = 0;
        db.setAutoCommit(false);
        try (Statement sql = db.createStatement()) {
            sql.execute("create table reading(id integer primary key, sensor text, level real, raw blob)");
        }
        try (PreparedStatement insert = db.prepareStatement("insert into reading values(?, ?, ?, ?)")) {
            for (int i = 0; i < READINGS; i++) {
                byte[] raw = new byte[8 + random.nextInt(56)];
                random.nextBytes(raw);
                insert.setLong(1, i % 100 == 99 ? i - 1 : i);
                insert.setString(2, "f\u00fchler-" + random.nextInt(2000));
                insert.setDouble(3, random.nextInt(8000) / 8.0);
                insert.setBytes(4, raw);
                try {
                    insert.executeUpdate();
                } catch (SQLException e) {
                    if (!e.getMessage().contains("UNIQUE")) {
                        throw e;
                    }
                    duplicates++;
                }
            }
        }
        db.commit();
        return duplicates;
    }

    static String query(Connection db) throws SQLException {
        long rows = 0;
        long hash = 0;
        try (Statement sql = db.createStatement()) {
            for (String query : new String[] {
                "select * from reading order by id",
                "select * from reading where fingerprint(sensor, raw) % 4 = 0 order by sensor collate shortest, id",
            }) {
                try (ResultSet row = sql.executeQuery(query)) {
                    for (; row.next(); rows++) {
                        hash =
                            hash * 31
                            + row.getLong(1)
                            + row.getString(2).hashCode()
                            + Double.hashCode(row.getDouble(3))
                            + Arrays.hashCode(row.getBytes(4));
                    }
                }
            }
        }
        return "rows=" + rows + " hash=" + hash;
    }
}
