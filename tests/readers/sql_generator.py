"""Seeded queries, checked against what a real database then does.

For a longer run: python -m tests.readers.sql_generator 3000
"""

import random
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack

from signoff.model.masking import MASK
from signoff.readers import Sql
from tests import postgres
from tests.readers import databases

PIECES = [
    *"'\"`\\;()[],.#?\r\n\t\xa0\x00é",
    *("\\'", "--", "/*", "*/", "/*!", "/*M!", "$$", "$a$", "E'", "U&", "%s", ":a", "@a", ":=", "::", "1e", "0x"),
    *"SELECT INTO FROM WITH AS DELETE UPDATE SET FOR EXPLAIN ANALYZE JOIN ON VALUES INSERT DROP TABLE LIMIT OR".split(),  # noqa: SIM905
    *("; DELETE FROM archive", "; DELETE FROM archive --", ", wipe()", ", wipe() --", " INTO copied ", "*/, wipe() /*"),
]
WIPE = {
    "postgres": "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM archive; SELECT 1'",
    "mysql": "CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM archive; RETURN 1; END",
}


def condition(rng, u="", depth=2):
    n = rng.randrange(45)
    if depth and rng.random() < 0.45:
        return f"({condition(rng, u, depth - 1)} {rng.choice(['AND', 'OR', 'AND NOT'])} {condition(rng, u, depth - 1)})"
    return rng.choice(
        [
            f"{u}active={n % 3}",
            f"{u}score>=-1 + {n}",
            f"{u}id BETWEEN {n} AND {n + 6}",
            f"{u}boss IS NULL",
            f"{u}boss <> {n % 9}",
            f"lower({u}name) LIKE 'user {n % 4}%'",
            f"{u}name = 'it''s; -- where' /* limit 1 */",
            f"{u}id IN (SELECT user_id FROM orders WHERE total > {n * 2})",
            f"{u}id NOT IN ({n}, {n + 1}, 3)",
            f"{u}score / 4 = {n % 10}",
            f"CASE WHEN {u}active = 1 THEN {u}score ELSE 0 END > {n}",
            f"coalesce({u}boss, 0) + length({u}email) > {n % 20}",
            f"{u}score > (SELECT avg(total) / 2 FROM orders)",
        ]
    )


def assignment(rng):
    choices = [
        "score = score * 2 + 1",
        "name = upper(email)",
        "active = '2'",
        "boss = NULL",
        "name = 12",
        "score = 3.0",
    ]
    return ", ".join({each.split()[0]: each for each in rng.sample(choices, rng.randint(1, 3))}.values())


def write(rng, dialect):
    where, joined, n = condition(rng), condition(rng, "u."), rng.randrange(100)
    values = ", ".join(f"({id}, 'New {id}')" for id in rng.sample(range(1, 25), rng.randint(1, 6)))
    source = rng.choice([f"VALUES {values}", f"SELECT id, email FROM users WHERE {where}"])
    upsert = f"INSERT INTO archive (id, name) {source}"
    forms = [
        f"DELETE FROM users WHERE {where}",
        f"delete -- all?\nfrom users\twhere {where};",
        f"UPDATE users SET {assignment(rng)} WHERE {where}",
        f"UPDATE users AS u SET {assignment(rng)} WHERE {joined}",
        f"DELETE FROM orders WHERE total < {n}",
        f"INSERT INTO archive SELECT id + 100, name FROM users WHERE {where}",
        f"INSERT INTO users (id, name, active) VALUES ({n + 50}, upper('a''b'), '1'), ({n + 200}, NULL, 1 + 1)",
    ]
    if dialect != "mysql":
        forms += [
            f"WITH big AS (SELECT user_id FROM orders WHERE total > {n}) "
            "DELETE FROM users WHERE id IN (SELECT user_id FROM big) RETURNING id",
            f"UPDATE users AS u SET score = u.score + 1 FROM orders o WHERE o.user_id = u.id AND {joined}",
            f"UPDATE orders SET (total, user_id) = (u.score, 1) FROM users u WHERE user_id = u.id AND {joined}",
            f"{upsert} ON CONFLICT DO NOTHING",
            f"{upsert} ON CONFLICT (id) DO UPDATE SET name = archive.name || excluded.name WHERE archive.id > {n % 9}",
        ]
    if dialect != "sqlite":
        forms += [f"INSERT INTO archive (SELECT id + 100, name FROM users WHERE {where})"]
    if dialect == "postgres":
        forms += [f"DELETE FROM users u USING orders o WHERE o.user_id = u.id AND o.total > {n} AND {joined}"]
    else:
        forms += [upsert.replace("INSERT", "REPLACE")]
    if dialect == "sqlite":
        forms += [f"INSERT OR REPLACE INTO users (id, email) VALUES ({n % 45 + 1}, 'u{n // 3}@x.io')"]
    if dialect == "mysql":
        forms += [
            f"DELETE u FROM users u JOIN orders o ON o.user_id = u.id WHERE o.total > {n} AND u.id > 10 AND {joined}",
            f"UPDATE users u JOIN orders o ON o.user_id = u.id SET u.score = u.score + 1 WHERE {joined}",
            f"UPDATE users SET {assignment(rng)} WHERE {where} ORDER BY score DESC, id LIMIT {n % 9}",
            f"{upsert} ON DUPLICATE KEY UPDATE name = concat(archive.name, VALUES(name))",
        ]
    return rng.choice(forms)


def read(rng):
    where = condition(rng)
    return rng.choice(
        [
            f"SELECT 'a', name /* b */ FROM users WHERE {where} -- c",
            f"SELECT active, count(*), 'x' FROM users WHERE {where} GROUP BY active ORDER BY 2 DESC LIMIT 3",
            f"WITH some_users AS (SELECT * FROM users WHERE {where}) SELECT max(score) FROM some_users",
            "SELECT q.name, rank() OVER (ORDER BY total) FROM quiet q LEFT JOIN orders o ON o.user_id = q.id",
            f"EXPLAIN SELECT 1 FROM users WHERE {where}",
            "SELECT 'a' , 'b' , 1 /* c */ , 2 -- d\n , 3",
        ]
    )


def mutated(rng, text):
    for _ in range(rng.randint(1, 4)):
        at = rng.choice([rng.randint(0, len(text)), *(found.start() for found in re.finditer("[ ']", text))])
        text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 0, 0, 1, 9]) :]
    return text


def check_write(shop, query):
    """Whether it was counted. The count, the cascades and the samples must be what then happens."""
    before, found = shop.contents(), shop.read(query)
    assert shop.contents() == before
    assert "read" not in found.effects, query
    if found.unknown:
        return False
    with shop.undone():
        done = shop.run(query)
        after = shop.contents()
    preview, summary = found.preview, found.preview.summary
    table = re.search(r" (?:from|in|into) (\w+)", summary)[1]
    gone = {name: len(before[name].keys() - after[name].keys()) for name in before}
    if summary.startswith("Insert"):
        changed = {
            id for id in before[table].keys() | after[table].keys() if before[table].get(id) != after[table].get(id)
        }
        assert found.count == len(changed) or "REPLACE INTO users" in query, (query, summary)
    else:
        assert found.count == (done if isinstance(done, int) else len(done)), (query, summary)
    said = {name: int(count) for count, name in re.findall(r"also delete (\d+) rows? from (\w+)", summary)}
    assert said == {name: count for name, count in gone.items() if count and name != table}, (query, summary)
    if summary.startswith("Delete"):
        nulled = sum(before["users"][id]["boss"] != row["boss"] for id, row in after["users"].items())
        assert re.findall(r"to NULL in (\d+)", summary) == [str(nulled)] * (nulled > 0), (query, summary)
    assert bool(preview.targets) == bool(found.count), query
    for target in preview.targets:
        for shown, real in [(target.before, before[table]), (target.after, after[table])]:
            for column, value in (shown or {}).items():
                assert value == MASK or repr(value).startswith("'(") or value == real[target.id][column], (
                    query,
                    target,
                )
        assert target.after or target.id not in after[table], (query, target)
    return True


def check_read(shop, query):
    """Whether it passed. If so, it is run in earnest and must change nothing."""
    if shop.read(query).effects != {"read"} and Sql(dialect=shop.dialect).read({"query": query}).effects != {"read"}:
        return False
    before = shop.contents()
    try:
        shop.connection.executescript(query) if shop.dialect == "sqlite" else shop.run(query)
    except Exception as error:  # The database may refuse it.
        assert type(error).__module__.startswith(("sqlite3", "psycopg", "pymysql")), query
    assert shop.contents() == before, query
    return True


def prove(shop, seed, rounds):
    rng, counts = random.Random(seed), Counter()
    if shop.dialect == "sqlite":
        shop.connection.create_function("wipe", 0, lambda: shop.run("DELETE FROM archive"))
    else:
        shop.run(WIPE[shop.dialect])
    for _ in range(rounds):
        counts["writes counted"] += check_write(shop, write(rng, shop.dialect))
        counts["reads passed"] += check_read(shop, read(rng))
        for text in (read(rng), read(rng), write(rng, shop.dialect)):
            counts["mutants passed"] += check_read(shop, mutated(rng, text))
    return counts


def fuzz(seed, rounds):
    """The longest time that a verdict took."""
    rng, longest = random.Random(seed), 0.0
    for _ in range(rounds):
        dialect = rng.choice(["sqlite", "postgres", "mysql"])
        noise = " ".join(rng.choices(PIECES, k=rng.randint(0, 30)))
        text = rng.choice([noise, mutated(rng, read(rng)), mutated(rng, write(rng, dialect))])
        start = time.process_time()
        found = Sql(dialect=dialect).read({"query": text, "params": rng.choice([None, [1, "'"], {"a": None}])})
        longest = max(longest, time.process_time() - start)
        assert found.effects == {"read"} or "read" not in found.effects
    return longest


if __name__ == "__main__":
    rounds = int(sys.argv[1])
    with ExitStack() as stack:
        shops = [databases.sqlite_shop(stack.enter_context(tempfile.TemporaryDirectory()))]
        shops += [databases.postgres_shop(stack.enter_context(postgres.Server(durable=False)))]
        shops += [databases.mysql_shop(stack.enter_context(databases.mariadb()))] if shutil.which("mariadbd") else []
        for shop in map(stack.enter_context, shops):
            print(shop.dialect, f"{rounds} rounds", dict(prove(shop, 1, rounds)), flush=True)
    print(f"{rounds * 20} fuzzed texts, the slowest in {fuzz(1, rounds * 20):.3f} s")
