-- case: an update of every row through a CTE replaces the old sources
SELECT city AS v, code INTO #t FROM stg.Depot;
WITH c AS (SELECT v, code FROM #t) UPDATE c SET v = code
INSERT mart.Out (a) SELECT v FROM #t
-- value Out.a <- Depot.code

-- case: an update of some rows through a CTE keeps the old sources
SELECT city AS v, code INTO #t FROM stg.Depot;
WITH c AS (SELECT v, code FROM #t WHERE code = 'x') UPDATE c SET v = code
INSERT mart.Out (a) SELECT v FROM #t
-- value Out.a <- Depot.code, Depot.city

-- case: an update of every row through an outer join replaces the old sources
SELECT name AS v, id INTO #t FROM stg.Courier
UPDATE t SET v = p.fee FROM #t t LEFT JOIN stg.Parcel p ON p.id = t.id
INSERT mart.Out (a) SELECT v FROM #t
-- value Out.a <- Parcel.fee

-- case: a temporary table that is dropped and then made by a called procedure's caller
CREATE PROC mart.Inner AS INSERT #w SELECT name FROM stg.Courier
GO
CREATE PROC mart.Outer AS
CREATE TABLE #w (v sql_variant)
INSERT #w SELECT city FROM stg.Depot
INSERT mart.Out (a) SELECT v FROM #w
DELETE #w
EXEC mart.Inner
INSERT mart.Out (b) SELECT v FROM #w
-- value Out.a <- Depot.city
-- value Out.b <- Courier.name

-- case: a variable that is used again where a SELECT always finds a row
DECLARE @v sql_variant
SELECT @v = MAX(city) FROM stg.Depot
SELECT @v = MAX(name) FROM stg.Courier
INSERT mart.Out (a) VALUES (@v)
-- value Out.a <- Courier.name

-- case: a variable that is declared again in each round has no value from before
DECLARE @i int = 0
WHILE @i < 3 BEGIN
  DECLARE @v sql_variant = (SELECT TOP 1 city FROM stg.Depot)
  INSERT mart.Out (a) VALUES (@v)
  SET @v = (SELECT TOP 1 name FROM stg.Courier)
  SET @i += 1
END
-- value Out.a <- Depot.city

-- case: a cursor name that is used again
DECLARE @v sql_variant
DECLARE c CURSOR LOCAL FAST_FORWARD FOR SELECT city FROM stg.Depot
OPEN c FETCH c INTO @v
WHILE @@FETCH_STATUS = 0 BEGIN INSERT mart.Out (a) VALUES (@v) FETCH c INTO @v END
CLOSE c DEALLOCATE c
DECLARE c INSENSITIVE SCROLL CURSOR FOR WITH n AS (SELECT name FROM stg.Courier) SELECT * FROM n FOR READ ONLY
OPEN GLOBAL c FETCH ABSOLUTE 3 FROM GLOBAL c INTO @v
WHILE (@@FETCH_STATUS <> -1) BEGIN INSERT mart.Out (b) VALUES (@v) FETCH PRIOR FROM c INTO @v END
-- value Out.a <- Depot.city
-- value Out.b <- Courier.name

-- case: a cursor takes its variables' values when it is declared
DECLARE @k sql_variant = (SELECT MAX(fee) FROM stg.Parcel), @v sql_variant
DECLARE c CURSOR FOR SELECT @k FROM stg.Depot FOR UPDATE OF city
OPEN c FETCH NEXT FROM c INTO @v
UPDATE stg.Depot SET city = @v WHERE CURRENT OF c
-- value Depot.city <- Parcel.fee

-- case: a loop with its only FETCH at the top
DECLARE @a sql_variant, @before sql_variant
DECLARE c CURSOR FOR SELECT city FROM stg.Depot
OPEN c
WHILE 1 = 1 BEGIN
  FETCH NEXT FROM c INTO @a
  IF @@FETCH_STATUS <> 0 BREAK
  INSERT mart.Out (a, b) VALUES (@a, @before)
  SET @before = @a
END
-- value Out.a <- Depot.city
-- value Out.b <- Depot.city

-- case: a loop that is left only by BREAK does not hand on the values from before it
DECLARE @v sql_variant = (SELECT MAX(fee) FROM stg.Parcel)
WHILE 1 = 1 BEGIN
  SET @v = (SELECT MAX(city) FROM stg.Depot)
  IF @@ROWCOUNT = 0 BREAK
END
INSERT mart.Out (a) VALUES (@v)
-- value Out.a <- Depot.city

-- case: a value at BREAK does not reach the next round
DECLARE @v sql_variant, @i int
WHILE @i < 5 BEGIN
  INSERT mart.Out (a) VALUES (@v)
  SET @v = (SELECT MAX(city) FROM stg.Depot)
  IF @i = 3 BEGIN SET @v = (SELECT MAX(name) FROM stg.Courier) BREAK END
END
INSERT mart.Out (b) VALUES (@v)
-- value Out.a <- Depot.city
-- value Out.b <- Depot.city, Courier.name

-- case: a running total in an UPDATE
DECLARE @sum money = 0
SELECT id, fee, CAST(0 AS money) AS total INTO #t FROM stg.Parcel
UPDATE #t SET @sum = total = @sum + fee
INSERT mart.Out (a, b) SELECT total, @sum FROM #t
-- value Out.a <- Parcel.fee
-- value Out.b <- Parcel.fee

-- case: an UPDATE sets a variable first, and a column from it
DECLARE @sum money = 0
UPDATE o SET @sum = @sum + p.fee, a = @sum FROM mart.Out o JOIN stg.Parcel p ON p.id = o.c
-- value Out.a <- Parcel.fee

-- case: an UPDATE swaps two columns
SELECT city AS x, region AS y INTO #t FROM stg.Depot
UPDATE #t SET x = y, y = x
INSERT mart.Out (a, b) SELECT x, y FROM #t
-- value Out.a <- Depot.region
-- value Out.b <- Depot.city

-- case: the actions of a MERGE into a temporary table do not see each other
SELECT city AS x, region AS y INTO #t FROM stg.Depot
MERGE #t t USING stg.Courier c ON c.id = 1
WHEN MATCHED THEN UPDATE SET x = c.name
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET y = t.x;
INSERT mart.Out (a, b) SELECT x, y FROM #t
-- value Out.a <- Depot.city, Courier.name
-- value Out.b <- Depot.region, Depot.city

-- case: a MERGE maps old keys to new ones
CREATE TABLE mart.Dim (k int IDENTITY, city nvarchar(40))
GO
DECLARE @map TABLE (act nvarchar(10), k int, code char(3))
MERGE mart.Dim WITH (HOLDLOCK) AS t USING stg.Depot AS s ON 1 = 0
WHEN NOT MATCHED THEN INSERT VALUES (s.city)
OUTPUT $action, inserted.k, s.code INTO @map;
INSERT mart.Out SELECT * FROM @map
-- value Dim.city <- Depot.city
-- value Out.b <- Dim.k
-- value Out.c <- Depot.code

-- case: a MERGE from VALUES of variables, with TOP and default values
DECLARE @v sql_variant = (SELECT MAX(fee) FROM stg.Parcel)
MERGE TOP (10) PERCENT INTO mart.Two USING (VALUES (@v, 1)) AS s (p, q) ON y = q
WHEN MATCHED AND CASE WHEN p > 1 THEN 1 END = 1 THEN UPDATE SET x += p
WHEN NOT MATCHED THEN INSERT DEFAULT VALUES;
-- value Two.x <- Parcel.fee

-- case: a MERGE whose source is a table function or a nested join
CREATE FUNCTION stg.F (@n int) RETURNS TABLE RETURN (WITH c AS (SELECT city FROM stg.Depot) SELECT city FROM c)
GO
MERGE mart.Two t USING stg.F(1) s JOIN stg.Courier c ON c.name = s.city ON t.x = s.city
WHEN MATCHED THEN UPDATE SET y = CASE WHEN c.id = 1 THEN s.city ELSE (SELECT MAX(fee) FROM stg.Parcel WHERE id = c.id) END;
-- value F.city <- Depot.city
-- value Two.y <- F.city, Courier.id, Parcel.fee

-- case: the identity of a new row
CREATE TABLE mart.Dim (k int IDENTITY, city nvarchar(40))
GO
DECLARE @k int
INSERT mart.Dim SELECT city FROM stg.Depot
SET @k = SCOPE_IDENTITY()
INSERT mart.Out (a, b) VALUES (@k, @@ROWCOUNT)
-- value Dim.city <- Depot.city

-- case: a positional insert skips a row version's and a period's place rightly
CREATE TABLE mart.Kept (city nvarchar(40), stamp rowversion, region nvarchar(40))
GO
INSERT mart.Kept SELECT city, NULL, region FROM stg.Depot
-- value Kept.city <- Depot.city
-- value Kept.region <- Depot.region

-- case: a system-versioned table fills its history
CREATE TABLE mart.Now (city nvarchar(40), f datetime2 GENERATED ALWAYS AS ROW START, t datetime2 GENERATED ALWAYS AS ROW END,
  PERIOD FOR SYSTEM_TIME (f, t)) WITH (SYSTEM_VERSIONING = ON (HISTORY_TABLE = mart.Then_))
-- value Then_.city <- Now.city
-- value Then_.f <- Now.f
-- value Then_.t <- Now.t

-- case: a trigger tells its table's old and new rows through a join and a variable
CREATE TRIGGER stg.Audit ON stg.Depot WITH EXECUTE AS OWNER FOR INSERT, UPDATE NOT FOR REPLICATION AS
IF UPDATE(city) OR COLUMNS_UPDATED() & 2 > 0
BEGIN
  DECLARE @r nvarchar(40); SELECT @r = region FROM Inserted
  SELECT * INTO #d FROM DELETED
  EXEC ('INSERT mart.Two (x) SELECT city FROM #d')
  INSERT mart.Out (a, b) SELECT i.city, @r FROM inserted i FULL JOIN deleted d ON d.code = i.code
END
-- value Out.a <- Depot.city
-- value Out.b <- Depot.region
-- value Two.x <- Depot.city

-- case: a trigger instead of a write to a table
CREATE TRIGGER mart.Turn ON mart.Two INSTEAD OF INSERT AS INSERT mart.Out (a) SELECT y FROM inserted
GO
INSERT mart.Two SELECT city, region FROM stg.Depot
-- value Out.a <- Two.y
-- value Two.x <- Depot.city
-- value Two.y <- Depot.region

-- case: functions within functions do not mix their callers
CREATE FUNCTION stg.Trimmed (@s nvarchar(99)) RETURNS nvarchar(99) WITH SCHEMABINDING, RETURNS NULL ON NULL INPUT AS BEGIN RETURN LTRIM(@s) END
GO
CREATE FUNCTION stg.Pair (@a nvarchar(99), @b nvarchar(99) = 'x') RETURNS @r TABLE (l nvarchar(99), r nvarchar(99)) AS
BEGIN INSERT @r SELECT stg.Trimmed(@a), stg.Trimmed(@b) RETURN END
GO
INSERT mart.Out (a, b) SELECT p.l, p.r FROM stg.Depot d CROSS APPLY stg.Pair(d.city, d.region) p
INSERT mart.Two (x, y) SELECT p.l, p.r FROM stg.Courier d OUTER APPLY stg.Pair(name, DEFAULT) p
-- value Out.a <- Depot.city, Pair.l
-- value Out.b <- Depot.region, Pair.r
-- value Two.x <- Courier.name, Pair.l
-- value Two.y <- Pair.r

-- case: a scalar function that is run by EXEC
CREATE FUNCTION stg.City (@c char(3)) RETURNS nvarchar(40) BEGIN RETURN (SELECT city FROM stg.Depot WHERE code = @c) END
GO
DECLARE @v nvarchar(40)
EXEC @v = stg.City @c = 'abc'
INSERT mart.Out (a) VALUES (@v)
-- value Out.a <- Depot.city

-- case: a table parameter is filled by INSERT EXEC, and handed on twice
CREATE TYPE stg.Pairs AS TABLE (n int IDENTITY, v sql_variant, INDEX i (v))
GO
CREATE PROC stg.Names AS SELECT name FROM stg.Courier
GO
CREATE PROC mart.Keep @p [stg].[Pairs] READONLY AS MERGE mart.Two t USING @p s ON 1 = 0 WHEN NOT MATCHED THEN INSERT (x) VALUES (v);
GO
CREATE PROC mart.Pass (@q AS stg.Pairs READONLY) AS EXEC mart.Keep @p = @q
GO
DECLARE @t AS stg.Pairs
INSERT @t EXEC stg.Names
EXEC mart.Pass @t
-- value Two.x <- Courier.name

-- case: a table variable under its bracketed name
DECLARE @t TABLE (v sql_variant, k int)
INSERT @t SELECT name, id FROM stg.Courier
UPDATE @t SET v = p.fee FROM stg.Parcel p WHERE p.id = [@t].k
INSERT mart.Out (a) SELECT [@t].v FROM @t
-- value Out.a <- Courier.name, Parcel.fee

-- case: a temporary table under tempdb's name and in brackets
SELECT city INTO [#My Table] FROM stg.Depot
INSERT mart.Out (a) SELECT [#my table].city FROM tempdb..[#My Table]
INSERT mart.Out (b) SELECT t.city FROM tempdb.dbo.[#My Table] t
-- value Out.a <- Depot.city
-- value Out.b <- Depot.city

-- case: a global temporary table is filled from a procedure's parameter
CREATE PROC stg.Put @v sql_variant AS INSERT ##g VALUES (@v)
GO
CREATE PROC stg.Run AS
CREATE TABLE ##g (v sql_variant)
DECLARE @c sql_variant = (SELECT MAX(city) FROM stg.Depot)
EXEC stg.Put @c
INSERT mart.Out (a) SELECT v FROM ##g
-- value Out.a <- Depot.city

-- case: a temporary procedure
CREATE PROC #load @v sql_variant AS INSERT mart.Out (a, b) SELECT @v, name FROM stg.Courier
GO
DECLARE @c sql_variant = (SELECT MAX(city) FROM stg.Depot)
EXEC #load @c
-- value Out.a <- Depot.city
-- value Out.b <- Courier.name

-- case: an output parameter that is not asked back, and one that the procedure may leave
CREATE PROC stg.Get @v sql_variant OUTPUT, @w sql_variant = NULL OUT AS
SET @v = (SELECT MAX(city) FROM stg.Depot)
IF @w IS NULL SET @w = (SELECT MAX(region) FROM stg.Depot)
GO
DECLARE @a sql_variant = (SELECT MAX(fee) FROM stg.Parcel), @b sql_variant = (SELECT MAX(name) FROM stg.Courier)
EXEC stg.Get @a, @b OUTPUT
INSERT mart.Out (a, b) VALUES (@a, @b)
-- value Out.a <- Parcel.fee
-- value Out.b <- Courier.name, Depot.region

-- case: synonyms for a procedure, a function and another synonym's table
CREATE PROC stg.Names AS SELECT name FROM stg.Courier
GO
CREATE FUNCTION stg.Top1 () RETURNS money AS BEGIN RETURN (SELECT MAX(fee) FROM stg.Parcel) END
GO
CREATE SYNONYM dbo.P FOR stg.Names CREATE SYNONYM dbo.F FOR stg.Top1 CREATE SYNONYM O FOR mart.Out
GO
INSERT O (a) EXEC P
UPDATE O SET O.b = dbo.F()
-- value Out.a <- Courier.name
-- value Out.b <- Parcel.fee

-- case: a computed column calls a function, and is read through a view
CREATE FUNCTION stg.Rate (@d char(3)) RETURNS money AS BEGIN DECLARE @r money SELECT @r = fee FROM stg.Parcel WHERE depot = @d RETURN @r END
GO
CREATE TABLE mart.Priced (d char(3), n int, total AS (n * stg.Rate(d)) PERSISTED NOT NULL)
-- value Priced.total <- Priced.n, Priced.d, Parcel.fee

-- case: DELETE with OUTPUT moves rows to an archive
DELETE TOP (100) d OUTPUT deleted.city, c.name INTO mart.Two FROM stg.Depot AS d JOIN stg.Courier c ON c.phone = d.code
-- value Two.x <- Depot.city
-- value Two.y <- Courier.name

-- case: OUTPUT with a star, through a CTE
WITH old AS (SELECT TOP (5) city, region FROM stg.Depot ORDER BY code) DELETE FROM old OUTPUT deleted.* INTO mart.Two
-- value Two.x <- Depot.city
-- value Two.y <- Depot.region

-- case: INSERT with OUTPUT before EXEC-less VALUES, twice
DECLARE @n TABLE (v sql_variant)
INSERT INTO mart.Two WITH (TABLOCK) (x) OUTPUT inserted.x INTO @n (v) OUTPUT inserted.y SELECT city FROM stg.Depot
INSERT mart.Out (a) SELECT v FROM @n
-- value Two.x <- Depot.city
-- value Out.a <- Two.x

-- case: a table that is made by SELECT INTO, extended and then updated
SELECT code, city INTO mart.Made FROM stg.Depot
ALTER TABLE mart.Made ADD boss nvarchar(80) NULL, n int IDENTITY
GO
UPDATE m SET boss = name FROM mart.Made m JOIN stg.Courier c ON c.phone = m.code
INSERT mart.Out SELECT code, city, boss FROM mart.Made
-- value Made.code <- Depot.code
-- value Made.city <- Depot.city
-- value Made.boss <- Courier.name
-- value Out.a <- Made.code
-- value Out.b <- Made.city
-- value Out.c <- Made.boss

-- case: an empty copy that is stored depends on the columns that it copies
SELECT TOP 0 * INTO mart.Shell FROM stg.Depot
INSERT mart.Shell SELECT id, name, phone FROM stg.Courier
-- value Shell.code <- Courier.id, Depot.code
-- value Shell.city <- Courier.name, Depot.city
-- value Shell.region <- Courier.phone, Depot.region

-- case: a column that a later file drops is skipped by position
CREATE TABLE mart.Wide (a int, gone int, b int)
-- file: V2__drop.sql
ALTER TABLE mart.Wide DROP COLUMN gone
-- file: load.sql
CREATE PROC mart.Load AS INSERT mart.Wide SELECT city, region FROM stg.Depot
-- value Wide.a <- Depot.city
-- value Wide.b <- Depot.region

-- case: a column that a later file renames is written by position and read by a star
CREATE TABLE mart.Wide (a int, old int)
-- file: V2__rename.sql
EXEC sp_rename 'mart.Wide.old', 'new', 'COLUMN'
-- file: load.sql
CREATE PROC mart.Load AS INSERT mart.Wide (a, new) SELECT city, region FROM stg.Depot
INSERT mart.Two SELECT * FROM mart.Wide
-- value Wide.a <- Depot.city
-- value Wide.new <- Depot.region, Wide.old
-- value Two.x <- Wide.a
-- value Two.y <- Wide.new

-- case: a table that is rebuilt as a designer does it
CREATE TABLE mart.Tmp_Two (x sql_variant, y sql_variant)
IF EXISTS (SELECT * FROM mart.Two) EXEC('INSERT INTO mart.Tmp_Two (x) SELECT city FROM stg.Depot WITH (HOLDLOCK TABLOCKX)')
DROP TABLE mart.Two
EXECUTE sp_rename N'mart.Tmp_Two', N'Two', 'OBJECT'
-- value Tmp_Two.x <- Depot.city
-- value Two.x <- Tmp_Two.x
-- value Two.y <- Tmp_Two.y

-- case: SWITCH of a partition that a function finds
CREATE TABLE mart.Two_In (x sql_variant, y sql_variant)
ALTER TABLE mart.Two_In SWITCH PARTITION $PARTITION.pf(1) TO mart.Two PARTITION $PARTITION.pf(1) WITH (TRUNCATE_TARGET = ON)
TRUNCATE TABLE mart.Two_In WITH (PARTITIONS (1, 2 TO 4))
-- value Two.x <- Two_In.x
-- value Two.y <- Two_In.y

-- case: an XML variable is changed, and then shredded
DECLARE @x xml = (SELECT city FROM stg.Depot FOR XML RAW, ROOT('r'), TYPE), @n nvarchar(80) = (SELECT MAX(name) FROM stg.Courier)
SET @x.modify('insert <n>{sql:variable("@n")}</n> into (/r)[1]')
INSERT mart.Out (a) SELECT m.c.value('.', 'int') FROM @x.nodes('/r') AS r(c) CROSS APPLY r.c.nodes('*') m(c)
-- value Out.a <- Depot.city, Courier.name

-- case: a procedure with several result sets goes into one table
CREATE PROC stg.Both AS SELECT city FROM stg.Depot; SELECT name FROM stg.Courier
GO
CREATE TABLE #r (n int IDENTITY, v sql_variant)
INSERT #r EXECUTE stg.Both WITH RECOMPILE
INSERT mart.Out (a) SELECT v FROM #r
-- value Out.a <- Depot.city, Courier.name

-- case: a procedure's result is read through a loopback OPENROWSET
CREATE PROC stg.Names AS SELECT name FROM stg.Courier
GO
SELECT * INTO #r FROM OPENROWSET('SQLNCLI', 'Server=(local);Trusted_Connection=yes;', 'SET FMTONLY OFF; EXEC dw.stg.Names')
INSERT mart.Out (a) SELECT name FROM #r
-- value Out.a <- Courier.name

-- case: a label, and a statement after RETURN
CREATE PROC mart.Load AS
DECLARE @v sql_variant = (SELECT MAX(city) FROM stg.Depot)
IF @@ERROR <> 0 GOTO Failed
SET @v = (SELECT MAX(name) FROM stg.Courier)
INSERT mart.Out (a) VALUES (@v)
RETURN
Failed:
INSERT mart.Out (b) VALUES (@v)
-- value Out.a <- Courier.name
-- value Out.b <- Depot.city

-- case: a temporary table is dropped, and a stale one is not read
SELECT city AS v INTO #t FROM stg.Depot
DROP TABLE IF EXISTS #t, #u
GO
SELECT name AS w, phone AS v INTO #t FROM stg.Courier
INSERT mart.Two SELECT * FROM #t
-- value Two.x <- Courier.name
-- value Two.y <- Courier.phone

-- case: a procedure reads a temporary table that its callers fill in their own ways
CREATE PROC mart.Flush AS INSERT mart.Out (a) SELECT v FROM #w
GO
CREATE PROC mart.Mid AS EXEC mart.Flush
GO
CREATE PROC mart.One AS SELECT city AS v INTO #w FROM stg.Depot EXEC ('EXEC mart.Mid')
GO
CREATE PROC mart.Other AS SELECT 1 AS k, name AS v INTO #w FROM stg.Courier EXEC mart.Mid
-- value Out.a <- Depot.city, Courier.name
-- gaps: unknown-temporary-table

-- case: text is changed in place
DECLARE @v nvarchar(40) = (SELECT MAX(city) FROM stg.Depot)
UPDATE stg.Parcel SET doc.WRITE(@v, 0, NULL), notes.modify('replace value of (/a/text())[1] with sql:column("depot")')
-- value Parcel.doc <- Depot.city
-- value Parcel.notes <- Parcel.depot
