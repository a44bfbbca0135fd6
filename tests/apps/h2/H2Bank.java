import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.concurrent.FutureTask;

/** Transfers commute, so the reports do not depend on how the two tellers interleave. */
public class H2Bank {

    static final String URL = "jdbc:h2:mem:bank;LOCK_TIMEOUT=600000";
    static final int ACCOUNTS = 1000;
    static final int TRANSFERS = 1800;
    static final String[] REPORTS = {
        "select b.name, count(*), sum(a.balance) from account a join branch b on b.id = a.branch"
            + " group by b.name order by 1",
        "select s.branch, t.branch, sum(m.amount) from transfer m join account s on s.id = m.source"
            + " join account t on t.id = m.target group by s.branch, t.branch order by 1, 2",
        "select id, owner, rank() over (partition by branch order by balance desc) from account order by id",
        "select id from account a where owner like '%7%' and balance >"
            + " 100 * (select max(amount) from transfer where source = a.id) order by id",
    };

    public static void main(String[] args) throws Exception {
        Laps.run(args, H2Bank::lap);
    }

    static String lap() throws Exception {
        try (Connection db = DriverManager.getConnection(URL); Statement sql = db.createStatement()) {
            sql.execute("create table branch(id int primary key, name varchar(20))");
            sql.execute(
                "create table account(id int primary key, branch int references branch,"
                    + " owner varchar(40), balance decimal(12, 2))"
            );
            sql.execute(
                "create table transfer(id int primary key, source int references account,"
                    + " target int references account, amount decimal(12, 2))"
            );
            sql.execute("insert into branch select x, 'branch ' || x from system_range(0, 19)");
            sql.execute(
                "insert into account select x, mod(x * 7, 20), 'owner ' || x, 9000"
                    + " from system_range(0, "
                    + (ACCOUNTS - 1)
                    + ")"
            );
            var other = new FutureTask<>(() -> teller(1));
            new Thread(other).start();
            int committed = teller(0) + other.get();
            long rows = 0;
            long hash = 0;
            for (String report : REPORTS) {
                try (ResultSet result = sql.executeQuery(report)) {
                    int columns = result.getMetaData().getColumnCount();
                    for (; result.next(); rows++) {
                        for (int c = 1; c <= columns; c++) {
                            hash = hash * 31 + result.getString(c).hashCode();
                        }
                    }
                }
            }
            return "committed=" + committed + " rows=" + rows + " hash=" + hash;
        }
    }

    static int teller(int number) throws SQLException {
        Random random = new Random(number);
        int committed = 0;
        try (
            Connection db = DriverManager.getConnection(URL);
            var adjust = db.prepareStatement("update account set balance = balance + ? where id = ?");
            var record = db.prepareStatement("insert into transfer values(?, ?, ?, ?)")
        ) {
            db.setAutoCommit(false);
            for (int i = 0; i < TRANSFERS; i++) {
                int source = random.nextInt(ACCOUNTS);
                int target = random.nextInt(ACCOUNTS);
                BigDecimal amount = BigDecimal.valueOf(random.nextInt(10_000), 2);
                // Rows are locked in key order, which rules out deadlock.
                BigDecimal first = source < target ? amount.negate() : amount;
                execute(adjust, first, Math.min(source, target));
                execute(adjust, first.negate(), Math.max(source, target));
                execute(record, number * TRANSFERS + i, source, target, amount);
                if (random.nextInt(10) == 0) {
                    db.rollback();
                } else {
                    db.commit();
                    committed++;
                }
            }
        }
        return committed;
    }

    static void execute(PreparedStatement statement, Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        statement.executeUpdate();
    }
}
