-- case: a query in parentheses on each side of UNION
INSERT mart.Out (a) (SELECT city FROM stg.Depot) UNION (SELECT name FROM stg.Courier)
INSERT mart.Out (b) SELECT city FROM stg.Depot UNION ALL (SELECT TOP 1 name FROM stg.Courier) ORDER BY 1
INSERT mart.Out (c) ((SELECT city FROM stg.Depot) EXCEPT ((SELECT name FROM stg.Courier)));
(SELECT phone AS v INTO #t FROM stg.Courier) UNION (SELECT code FROM stg.Depot)
INSERT mart.Two (x) SELECT v FROM #t
-- value Out.a <- Depot.city, Courier.name
-- value Out.b <- Depot.city, Courier.name
-- value Out.c <- Depot.city
-- value Two.x <- Courier.phone, Depot.code

-- case: a statement in parentheses after another with no semicolon
UPDATE mart.Out SET a = d.city FROM stg.Depot d
(SELECT name FROM stg.Courier) UNION (SELECT code FROM stg.Depot)
-- value Out.a <- Depot.city

-- case: a view and a function of unions in parentheses
CREATE VIEW mart.V (v) WITH SCHEMABINDING AS (SELECT city FROM stg.Depot) UNION (SELECT name FROM stg.Courier) WITH CHECK OPTION
GO
CREATE FUNCTION mart.F () RETURNS TABLE AS RETURN (SELECT city FROM stg.Depot) UNION ALL (SELECT name FROM stg.Courier)
-- value V.v <- Depot.city, Courier.name
-- value F.city <- Depot.city, Courier.name

-- case: a union with an undefined table's star takes names from the first part
CREATE VIEW mart.V AS SELECT * FROM stg.Old UNION ALL SELECT * FROM stg.Older
GO
INSERT mart.Out (a) SELECT amount FROM mart.V
-- value Out.a <- V.amount
-- value V.amount <- Old.amount, Older.amount
-- value V.* <- Old.*, Older.*

-- case: a chain of APPLY reuses aliases
INSERT mart.Out SELECT z.total, y.half, w.v FROM stg.Parcel p
CROSS APPLY (SELECT fee / 2 AS half) y CROSS APPLY (SELECT half + weight) z(total)
OUTER APPLY (SELECT TOP 1 v FROM (VALUES (q1), (q2)) q(v) ORDER BY v DESC) w
-- value Out.a <- Parcel.fee, Parcel.weight
-- value Out.b <- Parcel.fee
-- value Out.c <- Parcel.q1, Parcel.q2

-- case: a PIVOT of an UNPIVOT, with a star
INSERT mart.Out SELECT * FROM (SELECT id, depot, q1, q2 FROM stg.Parcel) s
UNPIVOT (v FOR k IN (q1, q2)) u PIVOT (SUM(v) FOR depot IN ([A])) p
-- value Out.a <- Parcel.id
-- value Out.c <- Parcel.q1, Parcel.q2

-- case: a PIVOT is joined, and its columns are numbers
INSERT mart.Out SELECT p.[1], ISNULL([2], 0), d.city FROM (SELECT depot, id, fee FROM stg.Parcel) AS s
PIVOT (MAX(s.fee) FOR s.id IN ([1], [2])) AS p JOIN stg.Depot d ON d.code = p.depot
-- value Out.a <- Parcel.fee
-- value Out.b <- Parcel.fee
-- value Out.c <- Depot.city

-- case: a PIVOT of a table with no definition
INSERT mart.Out SELECT shop, [x], [y] FROM stg.Sold PIVOT (SUM(amount) FOR kind IN ([x], [y])) p
-- value Out.a <- Sold.shop
-- value Out.b <- Sold.amount
-- value Out.c <- Sold.amount

-- case: IN and EXISTS within CASE
INSERT mart.Out SELECT CASE WHEN id IN (SELECT boss FROM stg.Courier WHERE name = 'x') THEN 1 END,
  IIF(EXISTS (SELECT city FROM stg.Depot WHERE code = depot), fee, 0), CASE WHEN fee > ALL (SELECT id FROM stg.Courier) THEN 1 END FROM stg.Parcel
-- value Out.a <- Parcel.id, Courier.boss
-- value Out.b <- Parcel.fee
-- value Out.c <- Parcel.fee, Courier.id

-- case: windows with offsets and defaults
INSERT mart.Out SELECT LAG(fee, q1, weight) IGNORE NULLS OVER (PARTITION BY depot ORDER BY id), NTILE(4) OVER (ORDER BY fee),
  PERCENTILE_CONT(.5) WITHIN GROUP (ORDER BY weight DESC) OVER (PARTITION BY depot) FROM stg.Parcel
-- value Out.a <- Parcel.fee, Parcel.q1, Parcel.weight
-- value Out.c <- Parcel.weight

-- case: grouping sets
INSERT mart.Out SELECT GROUPING(depot), COUNT(DISTINCT weight), COUNT_BIG(*) FROM stg.Parcel GROUP BY GROUPING SETS ((depot, id), ROLLUP (q1), ())
-- value Out.a <- Parcel.depot
-- value Out.b <- Parcel.weight

-- case: newer functions
INSERT mart.Out SELECT JSON_OBJECT('a': fee, depot: JSON_ARRAY(q1, q2 NULL ON NULL)), TRIM(BOTH depot FROM doc),
  CAST(id AS datetime2) AT TIME ZONE depot AT TIME ZONE 'UTC' FROM stg.Parcel WHERE fee IS NOT DISTINCT FROM weight
-- value Out.a <- Parcel.fee, Parcel.depot, Parcel.q1, Parcel.q2
-- value Out.b <- Parcel.depot, Parcel.doc
-- value Out.c <- Parcel.id, Parcel.depot

-- case: columns that are named like date parts and types
CREATE TABLE stg.Odd (year int, day int, d date, date date, text nvarchar(9), value int, [key] int, time time, first int, rows int, offset int)
GO
INSERT mart.Out SELECT DATEADD(year, day, d), DATEDIFF(d, date, d), CONVERT(date, text, value) FROM stg.Odd
INSERT mart.Two SELECT first + rows + offset, DATEFROMPARTS(year, [key], day) time FROM stg.Odd
-- value Out.a <- Odd.day, Odd.d
-- value Out.b <- Odd.date, Odd.d
-- value Out.c <- Odd.text, Odd.value
-- value Two.x <- Odd.first, Odd.rows, Odd.offset
-- value Two.y <- Odd.year, Odd.key, Odd.day

-- case: an inner alias hides an outer one
INSERT mart.Out (a, b) SELECT (SELECT MAX(t.id) FROM stg.Courier t), (SELECT MAX(id + fee) FROM stg.Courier) FROM stg.Parcel t
-- value Out.a <- Courier.id
-- value Out.b <- Courier.id, Parcel.fee

-- case: a column that a script's own table lacks is found in the outer query
INSERT mart.Out (a) SELECT (SELECT TOP 1 t.fee FROM stg.Courier c) FROM stg.Parcel t
-- value Out.a <- Parcel.fee

-- case: a column that no joined table declares is a guess for each
INSERT mart.Out (a) SELECT added FROM stg.Depot d JOIN stg.Courier c ON c.phone = d.code
-- value Out.a <- Depot.added?, Courier.added?
-- gaps: unknown-column

-- case: a column that an outdated definition lacks passes through a star
SELECT * INTO #t FROM (SELECT d.*, 1 AS one FROM stg.Depot d) x
INSERT mart.Out (a) SELECT added FROM #t
-- value Out.a <- Depot.added
-- gaps: unknown-column

-- case: a temporary table's column is not guessed for a table with no definition
SELECT city INTO #t FROM stg.Depot
INSERT mart.Two SELECT city, amount FROM #t JOIN stg.Sold ON 1 = 1
-- value Two.x <- Depot.city
-- value Two.y <- Sold.amount

-- case: a query of one table shows that it has a column
INSERT mart.Out (b) SELECT amount FROM stg.Sold
INSERT mart.Out (a) SELECT amount FROM stg.Sold s JOIN stg.Shop h ON h.k = s.k
-- value Out.b <- Sold.amount
-- value Out.a <- Sold.amount

-- case: JSON within JSON, with a star
INSERT mart.Out SELECT j.*, k.[key] FROM stg.Parcel CROSS APPLY OPENJSON(doc, 'lax $.a') WITH (n int 'strict $.n', more nvarchar(max) AS JSON) j
OUTER APPLY OPENJSON((SELECT city FROM stg.Depot FOR JSON PATH, WITHOUT_ARRAY_WRAPPER)) k
-- value Out.a <- Parcel.doc
-- value Out.b <- Parcel.doc
-- value Out.c <- Depot.city

-- case: a list is split as XML
WITH XMLNAMESPACES (DEFAULT 'urn:x'), s AS (SELECT CAST('<a>' + REPLACE(phone, ',', '</a><a>') + '</a>' AS xml) AS x, id FROM stg.Courier)
INSERT mart.Two SELECT n.a.query('.').value('.', 'int'), s.x.exist('/a') FROM s CROSS APPLY x.nodes('/a') AS n(a)
-- value Two.x <- Courier.phone
-- value Two.y <- Courier.phone

-- case: two recursive CTEs feed an update
WITH up (id, top_, path) AS (SELECT id, id, CAST(name AS nvarchar(max)) FROM stg.Courier WHERE boss IS NULL
  UNION ALL SELECT c.id, up.top_, path + phone FROM up JOIN stg.Courier c ON c.boss = up.id),
n AS (SELECT 1 AS i UNION ALL SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 9)
UPDATE mart.Out SET a = path, b = i FROM up, n OPTION (MAXRECURSION 9)
-- value Out.a <- Courier.name, Courier.phone

-- case: a view's star over a synonym and a function
CREATE VIEW mart.V AS SELECT * FROM dbo.S CROSS APPLY stg.F(city) f
GO
CREATE SYNONYM dbo.S FOR crm.stg.Depot
GO
CREATE FUNCTION stg.F (@c nvarchar(40)) RETURNS TABLE AS RETURN SELECT UPPER(@c) AS loud
-- value V.code <- crm.Depot.code
-- value V.city <- crm.Depot.city
-- value V.loud <- crm.Depot.city, F.loud

-- case: an empty binary constant, and numbers that touch words
INSERT mart.Out SELECT 0x, 1e, fee*1.FROM stg.Parcel WHERE id=1AND weight>.5
-- value Out.c <- Parcel.fee

-- case: characters that cannot be seen stand between words
INSERT mart.Out (a) SELECT city ​AS town​ FROM stg.Depot
-- value Out.a <- Depot.city

-- case: a schema with a dot qualifies a column
CREATE TABLE [a.b].T (v int)
GO
INSERT mart.Out (a) SELECT [a.b].T.v FROM [a.b].T
-- value Out.a <- T.v

-- case: the server's own functions and procedures need no code
SELECT * FROM fn_my_permissions(NULL, 'SERVER') CROSS JOIN ::fn_trace_gettable('x', DEFAULT)
SELECT msdb.dbo.agent_datetime(1, 1), master.dbo.fn_varbintohexstr(0x1)
EXEC msdb.dbo.sysmail_help_status_sp
EXEC sp_validatelogins

-- case: a table and its alias in an UPDATE of a self-join
UPDATE stg.Courier SET phone = b.name FROM stg.Courier JOIN stg.Courier b ON b.id = Courier.boss
UPDATE mart.Out SET mart.Out.a = (SELECT MAX(city) FROM stg.Depot WHERE code = mart.Out.b)
-- value Courier.phone <- Courier.name
-- value Out.a <- Depot.city

-- case: SELECT INTO of a union, with an identity and a filegroup
SELECT IDENTITY(int, 1, 1) AS k, v = city INTO mart.Made FROM (SELECT city FROM stg.Depot UNION SELECT name FROM stg.Courier) u
INSERT mart.Made SELECT fee FROM stg.Parcel
-- value Made.v <- Depot.city, Courier.name, Parcel.fee

-- case: a sequence, and aliases in quotes
CREATE VIEW mart.V AS SELECT TOP 100 PERCENT city 'the town', "region" "the area", [n] = code + N'x', N'k' = 1 FROM "stg"."Depot" ORDER BY 1
GO
INSERT mart.Two SELECT NEXT VALUE FOR mart.Seq OVER (ORDER BY n), [the town] FROM mart.V
-- value V.the town <- Depot.city
-- value V.the area <- Depot.region
-- value V.n <- Depot.code
-- value Two.y <- V.the town

-- case: ALTER in the same file wins over a stub
IF OBJECT_ID('mart.P') IS NULL EXEC ('CREATE PROC mart.P AS SELECT 1')
GO
ALTER PROC mart.P AS INSERT mart.Out (a) SELECT city FROM stg.Depot
GO 2
-- value Out.a <- Depot.city

-- case: PREDICT
INSERT mart.Two SELECT p.score, d.city FROM PREDICT(MODEL = @m, DATA = crm.stg.Depot AS d) WITH (score float) AS p
-- value Two.x <- crm.Depot.code, crm.Depot.city
-- value Two.y <- crm.Depot.city

-- case: a bare name stays in dbo if other SQL shows a table there
INSERT stg.Depot (city) SELECT town FROM Depot
-- file: other.sql
DELETE dbo.Depot
-- value Depot.city <- Depot.town
-- impact dbo.Depot.town -> Depot.city
