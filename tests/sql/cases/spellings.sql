-- case: ways to name an item
CREATE VIEW mart.v AS SELECT DISTINCT TOP (9) PERCENT 'a' = id + 1, [b] = (weight), "c" = CASE WHEN q1 = q2 THEN 1 END,
  Date = fee, Text = -fee, doc N'f', (SELECT MAX(city) FROM stg.Depot) 'g', h = (SELECT MAX(code) FROM stg.Depot), (depot)
FROM stg.Parcel
-- value v.a <- Parcel.id
-- value v.b <- Parcel.weight
-- value v.c <- Parcel.q1, Parcel.q2
-- value v.Date <- Parcel.fee
-- value v.Text <- Parcel.fee
-- value v.f <- Parcel.doc
-- value v.g <- Depot.city
-- value v.h <- Depot.code
-- value v.depot <- Parcel.depot

-- case: assignments inside a subquery with an XML method
DECLARE @v int
SELECT @v = (SELECT town = city, n = dbo.Len(d.code) FROM stg.Depot d FOR XML PATH, TYPE).query('.')
INSERT mart.Two (x) SELECT @v
-- value Two.x <- Depot.city, Depot.code
-- gaps: undeclared-routine

-- case: a union in parentheses, and a statement that starts with one
INSERT INTO mart.Two (x) (SELECT city FROM stg.Depot) UNION ALL (SELECT name FROM stg.Courier)
INSERT INTO mart.Out (a) SELECT * FROM ((SELECT fee FROM stg.Parcel) UNION ALL (SELECT id FROM stg.Courier)) u
-- value Two.x <- Depot.city, Courier.name
-- value Out.a <- Parcel.fee, Courier.id

-- case: SELECT INTO after a CTE, and UPDATE with a correlated subquery
WITH c AS (SELECT code, city FROM stg.Depot) SELECT c.* INTO #t FROM c
UPDATE mart.Two SET x = (SELECT TOP 1 city FROM #t WHERE code = Two.y ORDER BY 1), [y] = mart.Two.x
-- value Two.x <- Depot.city
-- value Two.y <- Two.x

-- case: an empty ELSE branch, a condition in parentheses and a nested IF
CREATE PROC mart.Load (@a int) AS
IF (@a = 1) IF (@a > 0) UPDATE mart.Out SET a = fee FROM stg.Parcel ELSE UPDATE mart.Out SET b = q1 FROM stg.Parcel
ELSE BEGIN PRINT 'x' END
WHILE (SELECT COUNT(*) FROM stg.Depot) > 0 DELETE TOP (1) stg.Depot OUTPUT deleted.city INTO mart.Out (c)
-- value Out.a <- Parcel.fee
-- value Out.b <- Parcel.q1
-- value Out.c <- Depot.city

-- case: two pivots, and an unpivot of a join
CREATE VIEW mart.v AS SELECT n, town FROM (SELECT q1, q2, city, region FROM stg.Parcel JOIN stg.Depot ON code = depot) s
UNPIVOT (n FOR k IN (q1, q2)) a UNPIVOT (town FOR j IN ([city], [region])) b
-- value v.n <- Parcel.q1, Parcel.q2
-- value v.town <- Depot.city, Depot.region

-- case: a table function with a CTE and a view over a linked name
CREATE OR ALTER FUNCTION mart.F (@k AS int = NULL) RETURNS TABLE WITH SCHEMABINDING AS
RETURN WITH c AS (SELECT city FROM crm..Town) SELECT * FROM c;
-- value F.city <- crm.Town.city

-- case: a string that is trimmed or put together with a loop
DECLARE @q nvarchar(max) = ''
SELECT @q = @q + 'INSERT mart.Out (' + c + ') SELECT city FROM stg.Depot;' FROM (VALUES ('a'), ('b')) v (c)
EXEC sys.sp_executesql @stmt = @q
-- value Out.a <- Depot.city
-- value Out.b <- Depot.city

-- case: a variable set from a temporary table of a called procedure's result
CREATE PROC mart.List AS SET NOCOUNT ON SELECT code, city FROM stg.Depot ORDER BY region
GO
DECLARE @r AS TABLE (n int IDENTITY PRIMARY KEY, k int, v int)
INSERT INTO @r EXECUTE mart.List
UPDATE r SET r.k = r.v FROM @r AS r
INSERT mart.Two (x) SELECT k FROM @r
-- value Two.x <- Depot.city

-- case: words that are not reserved name columns and tables
CREATE TABLE stg.Throw (output int, cube int, window int, using int, apply int)
GO
UPDATE stg.Throw SET output = cube + window, using = apply WHERE output = 1
INSERT mart.Out (a) SELECT CAST(apply.output AS national character varying(9)) FROM stg.Throw apply
-- value Throw.output <- Throw.cube, Throw.window
-- value Throw.using <- Throw.apply
-- value Out.a <- Throw.output

-- case: a conflict marker that was left in costs no statement
UPDATE mart.Out SET a = city FROM stg.Depot WHERE code = 1
<<<<<<< HEAD
UPDATE mart.Out SET b = region FROM stg.Depot
-- value Out.a <- Depot.city
-- value Out.b <- Depot.region
-- gaps: sql-unparsed
