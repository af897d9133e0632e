-- case: a type 2 load inserts what its MERGE has closed, through a temporary table
CREATE TABLE mart.Dim (k int IDENTITY, code char(3), city nvarchar(40), since date, till date, hash AS CHECKSUM(code, city))
GO
CREATE PROC mart.Load AS
DECLARE @day date; SELECT @day = MAX(weight) FROM stg.Parcel
CREATE TABLE #again (code char(3), city nvarchar(40))
INSERT #again SELECT code, city FROM (
  MERGE mart.Dim AS t USING (SELECT code, UPPER(city) FROM stg.Depot) AS s (code, city) ON t.code = s.code
  WHEN MATCHED AND EXISTS (SELECT s.city EXCEPT SELECT t.city) THEN UPDATE SET till = DATEADD(d, -1, @day)
  OUTPUT $action, s.*) AS m (act, code, city) WHERE act = 'UPDATE'
INSERT mart.Dim SELECT *, @day, NULL FROM #again
-- value Dim.hash <- Dim.code, Dim.city
-- value Dim.code <- Depot.code
-- value Dim.city <- Depot.city
-- value Dim.since <- Parcel.weight
-- value Dim.till <- Parcel.weight

-- case: duplicates are deleted from a temporary table through a CTE
SELECT * INTO #t FROM stg.Depot;
WITH d AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY code ORDER BY region) n FROM #t) DELETE d WHERE n > 1
INSERT mart.Out (a) SELECT city FROM #t
-- value Out.a <- Depot.city
-- impact Depot.region -> Out.a

-- case: a delete from a temporary table with a join keeps its other rows
SELECT * INTO #t FROM stg.Depot
DELETE t FROM #t t LEFT JOIN stg.Parcel p ON p.depot = t.code WHERE p.id IS NULL
INSERT mart.Out (a) SELECT city FROM #t
-- value Out.a <- Depot.city
-- impact Parcel.depot -> Out.a

-- case: an update of a temporary table that its FROM does not name
SELECT city AS v, code INTO #t FROM stg.Depot
UPDATE #t SET v = name FROM stg.Courier
INSERT mart.Out (a) SELECT v FROM #t
-- value Out.a <- Depot.city, Courier.name

-- case: a temporary table is updated from itself, and from a copy of itself
SELECT id, boss, name, CAST(NULL AS nvarchar(80)) AS chief INTO #t FROM stg.Courier
UPDATE a SET chief = b.name FROM #t a JOIN #t b ON b.id = a.boss
UPDATE #t SET name = x.boss FROM (SELECT id, boss FROM #t) x WHERE x.id = #t.id
INSERT mart.Two SELECT chief, name FROM #t
-- value Two.x <- Courier.name
-- value Two.y <- Courier.name, Courier.boss

-- case: a function fills its table in a loop, from a cursor and another function
CREATE FUNCTION stg.Half (@n money) RETURNS money BEGIN DECLARE @r money IF @n > 0 SET @r = @n / 2 ELSE SET @r = 0 RETURN @r END
GO
CREATE FUNCTION stg.Fees (@depot char(3)) RETURNS @r TABLE (n int IDENTITY PRIMARY KEY, half money, twice AS half * 2) AS BEGIN
  DECLARE @f money, @c CURSOR
  SET @c = CURSOR FOR SELECT fee FROM stg.Parcel WHERE depot = @depot
  OPEN @c FETCH @c INTO @f
  WHILE @@FETCH_STATUS = 0 BEGIN INSERT @r VALUES (stg.Half(@f)) FETCH @c INTO @f END
  RETURN
END
GO
INSERT mart.Out (a) SELECT (SELECT SUM(half) FROM stg.Fees(d.code)) FROM stg.Depot d
-- value Fees.half <- Parcel.fee
-- value Fees.twice <- Parcel.fee
-- value Out.a <- Fees.half
-- impact dw.stg.Depot.code -> Out.a

-- case: a splitting function gives each caller its own text back
CREATE FUNCTION stg.Split (@s nvarchar(max), @by nchar(1)) RETURNS @r TABLE (item nvarchar(max)) AS BEGIN
  DECLARE @at int = CHARINDEX(@by, @s)
  WHILE @at > 0 BEGIN INSERT @r SELECT LEFT(@s, @at - 1) SELECT @s = STUFF(@s, 1, @at, ''), @at = CHARINDEX(@by, @s) END
  RETURN
END
GO
INSERT mart.Out (a) SELECT item FROM stg.Courier CROSS APPLY stg.Split(phone, ',')
INSERT mart.Out (b) SELECT item FROM stg.Depot CROSS APPLY stg.Split(region, ',')
-- value Out.a <- Split.item, Courier.phone
-- value Out.b <- Split.item, Depot.region

-- case: a function's arguments pass through another table function
CREATE FUNCTION stg.Inner (@v sql_variant) RETURNS TABLE RETURN SELECT @v AS v
GO
CREATE FUNCTION stg.Outer (@w sql_variant) RETURNS TABLE RETURN SELECT i.* FROM stg.Inner(@w) i
GO
INSERT mart.Out (a) SELECT v FROM stg.Depot CROSS APPLY stg.Outer(city)
-- value Outer.v <- Inner.v
-- value Out.a <- Outer.v, Depot.city

-- case: a result set depends on a parameter, and is taken twice
CREATE PROC stg.Echo @v sql_variant AS BEGIN SET NOCOUNT ON; SELECT @v AS v, region INTO #t FROM stg.Depot; SELECT * FROM #t END
GO
DECLARE @a sql_variant, @b sql_variant
SELECT @a = name, @b = phone FROM stg.Courier
INSERT mart.Two EXEC stg.Echo @a
INSERT mart.Out (b, a) EXEC stg.Echo @v = @b
-- value Two.x <- Courier.name
-- value Two.y <- Depot.region
-- value Out.b <- Courier.phone
-- value Out.a <- Depot.region

-- case: a procedure that a cursor calls for each row writes its parameters
CREATE PROC mart.Upsert @k int, @v sql_variant, @id int OUT AS
IF EXISTS (SELECT 1 FROM mart.Two WHERE x = @k) UPDATE mart.Two SET y = @v, @id = x WHERE x = @k
ELSE INSERT mart.Two VALUES (@k, @v)
GO
CREATE PROC mart.Each AS
DECLARE @k int, @v sql_variant, @id int
DECLARE c CURSOR FOR SELECT id, name FROM stg.Courier
OPEN c FETCH NEXT FROM c INTO @k, @v
WHILE @@FETCH_STATUS = 0 BEGIN TRY
  EXEC mart.Upsert @k, @v, @id OUT
  INSERT mart.Out (a) VALUES (@id)
  FETCH NEXT FROM c INTO @k, @v
END TRY BEGIN CATCH INSERT mart.Out (b, c) VALUES (@v, ERROR_MESSAGE()) END CATCH
-- value Two.x <- Courier.id
-- value Two.y <- Courier.name
-- value Out.a <- Two.x
-- value Out.b <- Courier.name

-- case: nested cursors
DECLARE @c char(3), @t nvarchar(40), @f money
DECLARE o CURSOR FOR SELECT code, city FROM stg.Depot
OPEN o FETCH o INTO @c, @t
WHILE @@FETCH_STATUS = 0 BEGIN
  DECLARE i CURSOR FOR SELECT fee FROM stg.Parcel WHERE depot = @c
  OPEN i FETCH i INTO @f
  WHILE @@FETCH_STATUS = 0 BEGIN INSERT mart.Two VALUES (@t, @f) FETCH i INTO @f END
  CLOSE i DEALLOCATE i FETCH o INTO @c, @t
END
-- value Two.x <- Depot.city
-- value Two.y <- Parcel.fee
-- impact dw.stg.Depot.code -> Two.y

-- case: a variable that one SELECT sets and another replaces, both with a FROM
DECLARE @v sql_variant
SELECT @v = city FROM stg.Depot
PRINT @v
IF @v IS NULL RAISERROR ('none', 16, 1)
SET @v = NULL
SELECT @v = name FROM stg.Courier
INSERT mart.Out (a) VALUES (@v)
-- value Out.a <- Courier.name

-- case: a variable that only filtered is used again
DECLARE @v sql_variant
SELECT @v = code FROM stg.Depot
DELETE mart.Two WHERE x = @v
SELECT TOP 1 @v = name FROM stg.Courier
INSERT mart.Out (a) VALUES (@v)
-- value Out.a <- Courier.name

-- case: a variable that was handed to a string is used again
DECLARE @v sql_variant
SELECT @v = code FROM stg.Depot
EXEC sp_executesql N'INSERT mart.Out (b) VALUES (@v)', N'@v sql_variant', @v
SELECT @v = name FROM stg.Courier
INSERT mart.Out (a) VALUES (@v)
-- value Out.a <- Courier.name
-- value Out.b <- Depot.code

-- case: a temporary table is emptied by a called procedure
CREATE PROC stg.Refill AS TRUNCATE TABLE #w INSERT #w (v) SELECT name FROM stg.Courier
GO
SELECT city AS v INTO #w FROM stg.Depot
EXEC stg.Refill
INSERT mart.Out (a) SELECT v FROM #w
-- value Out.a <- Courier.name

-- case: a global temporary table that a string makes is read after it
EXEC ('SELECT city, region INTO ##g FROM stg.Depot')
INSERT mart.Two SELECT * FROM ##g
-- value Two.x <- Depot.city
-- value Two.y <- Depot.region

-- case: a global temporary table that a called procedure makes by a string
CREATE PROC stg.Make @c sysname AS EXEC ('SELECT ' + @c + ' AS v INTO ##g FROM stg.Depot')
GO
CREATE PROC mart.Use_ AS EXEC stg.Make 'city' INSERT mart.Out (a) SELECT v FROM ##g
-- value Out.a <- Depot.city
-- gaps: dynamic-sql

-- case: an update through a view of a join, and of a view over a view
CREATE VIEW mart.J (n, town, w) AS SELECT c.name, d.city, c.phone + '' FROM stg.Courier c JOIN stg.Depot d ON d.code = c.phone
GO
CREATE VIEW mart.K AS SELECT * FROM mart.J
GO
UPDATE k SET town = p.doc FROM mart.K k JOIN stg.Parcel p ON p.depot = k.n
-- value J.n <- Courier.name
-- value J.town <- Depot.city
-- value J.w <- Courier.phone
-- value K.n <- J.n
-- value K.town <- J.town
-- value K.w <- J.w
-- value Depot.city <- Parcel.doc

-- case: an insert into a CTE, and a MERGE into a view's CTE
WITH t (p, q) AS (SELECT y, x FROM mart.Two) INSERT t SELECT city, region FROM stg.Depot;
WITH t AS (SELECT c AS k, a AS v FROM mart.Out WHERE b = 1), s AS (SELECT * FROM stg.Courier)
MERGE INTO t USING s ON k = id WHEN MATCHED THEN UPDATE SET v = name WHEN NOT MATCHED THEN INSERT VALUES (id, phone) WHEN NOT MATCHED BY SOURCE THEN DELETE;
-- value Two.y <- Depot.city
-- value Two.x <- Depot.region
-- value Out.a <- Courier.name, Courier.phone
-- value Out.c <- Courier.id

-- case: an update through a table function
CREATE FUNCTION mart.Some (@k int) RETURNS TABLE RETURN SELECT a AS v FROM mart.Out WHERE c = @k
GO
UPDATE mart.Some(1) SET v = (SELECT MAX(fee) FROM stg.Parcel)
-- value Some.v <- Out.a
-- value Out.a <- Parcel.fee

-- case: OUTPUT inserted of an update of a table variable through an alias
DECLARE @t TABLE (k int, v sql_variant)
INSERT @t SELECT id, name FROM stg.Courier
UPDATE t SET v = p.fee OUTPUT deleted.v, inserted.v, p.weight INTO mart.Out FROM @t t JOIN stg.Parcel p ON p.id = t.k
-- value Out.a <- Courier.name
-- value Out.b <- Parcel.fee
-- value Out.c <- Parcel.weight

-- case: a three-way swap of a loaded table
CREATE TABLE mart.Two_New (x sql_variant, y sql_variant)
GO
CREATE PROC mart.Swap AS
INSERT mart.Two_New (x) SELECT city FROM stg.Depot
EXEC sp_rename 'mart.Two', 'Two_Tmp' EXEC sp_rename @objname = '[mart].[Two_New]', @newname = 'Two' EXEC sp_rename 'mart.Two_Tmp', 'Two_New'
-- value Two_New.x <- Depot.city, Two_Tmp.x
-- value Two_New.y <- Two_Tmp.y
-- value Two_Tmp.x <- Two.x
-- value Two_Tmp.y <- Two.y
-- value Two.x <- Two_New.x
-- value Two.y <- Two_New.y

-- case: a file is loaded into a temporary table
CREATE TABLE #raw (line nvarchar(max))
BULK INSERT #raw FROM 'D:\in\rates.txt'
INSERT mart.Out (a) SELECT SUBSTRING(line, 1, 3) FROM #raw
-- value Out.a <- rates.txt.line?

-- case: JSON from a file goes through a variable
DECLARE @j nvarchar(max)
SELECT @j = BulkColumn FROM OPENROWSET(BULK 'D:\in\rates.json', SINGLE_CLOB) f
INSERT mart.Two SELECT * FROM OPENJSON(@j) WITH (a int, b int)
-- value Two.x <- rates.json.BulkColumn
-- value Two.y <- rates.json.BulkColumn

-- case: SQLCMD variables name a database and a column, also in a string
:setvar Far crm
:setvar Col "city"
INSERT mart.Out (a) SELECT [$(Col)] FROM [$(Far)].stg.Depot
EXEC ('INSERT mart.Out (b) SELECT $(Col) FROM $(Far).stg.Depot')
-- value Out.a <- crm.Depot.city
-- value Out.b <- crm.Depot.city

-- case: a procedure of another database uses its own tables
USE crm
GO
CREATE PROC stg.Towns AS SELECT city FROM stg.Depot
GO
USE dw
GO
INSERT mart.Out (a) EXEC crm.stg.Towns
-- value Out.a <- crm.Depot.city

-- case: a string in a procedure means dbo, and not the procedure's schema
CREATE TABLE dbo.Depot (city nvarchar(40), town nvarchar(40))
GO
CREATE PROC stg.Load AS EXEC ('INSERT mart.Out (a) SELECT town FROM Depot')
-- value Out.a <- Depot.town

-- case: OPENQUERY with a star, joined and merged
MERGE mart.Two t USING (SELECT q.*, d.city FROM OPENQUERY(far, 'SELECT b.amount AS n, c.* FROM erp.dbo.Bill b, erp.dbo.Client c') q JOIN stg.Depot d ON 1 = 1) s
ON 1 = 0 WHEN NOT MATCHED THEN INSERT (x, y) VALUES (n, surname);
-- value Two.x <- erp.Bill.amount
-- value Two.y <- erp.Client.surname

-- case: a SELECT list names its own earlier alias only in ORDER BY
INSERT mart.Two SELECT fee AS weight, weight AS fee FROM stg.Parcel ORDER BY fee
-- value Two.x <- Parcel.fee
-- value Two.y <- Parcel.weight

-- case: a count of rows passes no value on, and a count of a column does
DECLARE @n int = (SELECT COUNT(1) FROM stg.Depot WHERE region = 'x'), @m int
SELECT @m = COUNT(city) FROM stg.Depot
INSERT mart.Two VALUES (@n, @m)
-- value Two.y <- Depot.city
-- impact Depot.region -> Two.x

-- case: an IF around an assignment is a filter
DECLARE @v int, @w int = (SELECT MAX(weight) FROM stg.Parcel)
IF @w > 5 SET @v = 1 ELSE SET @v = 2
INSERT mart.Out (a) VALUES (@v)
-- impact Parcel.weight -> Out.a

-- case: a scalar function's branches and its unused argument
CREATE FUNCTION stg.Band (@n int, @unused int) RETURNS int BEGIN IF @n > 5 RETURN 1 RETURN 0 END
GO
INSERT mart.Out (a) SELECT stg.Band(weight, id) FROM stg.Parcel
-- value Out.a <- Parcel.weight, Parcel.id

-- case: an INSTEAD OF trigger on a view is given the view's rows
CREATE VIEW mart.Door AS SELECT x AS v FROM mart.Two
GO
CREATE TRIGGER mart.Knock ON mart.Door INSTEAD OF UPDATE AS UPDATE t SET y = i.v FROM mart.Two t, inserted i
GO
UPDATE mart.Door SET v = city FROM stg.Depot
-- value Door.v <- Two.x, Depot.city
-- value Two.y <- Door.v

-- case: a SELECT INTO in each branch makes a stored table
CREATE PROC mart.Load @first bit AS
IF OBJECT_ID('mart.Made') IS NULL SELECT code, city INTO mart.Made FROM stg.Depot
ELSE INSERT mart.Made SELECT phone, name FROM stg.Courier
-- value Made.code <- Depot.code, Courier.phone
-- value Made.city <- Depot.city, Courier.name

-- case: a table is rebuilt from itself by way of a temporary table
CREATE PROC mart.Rebuild AS
SELECT code, city INTO mart.Made FROM stg.Depot
SELECT m.*, c.name INTO #t FROM mart.Made m, stg.Courier c
DROP TABLE mart.Made
SELECT * INTO mart.Made FROM #t
GO
INSERT mart.Out (a) SELECT name FROM mart.Made
-- value Made.code <- Depot.code
-- value Made.city <- Depot.city
-- value Made.name <- Courier.name
-- value Out.a <- Made.name

-- case: a procedure drops and creates a table that a script also defines
CREATE PROC mart.Load AS
DROP TABLE mart.Two
CREATE TABLE mart.Two (k int IDENTITY, y sql_variant, x sql_variant)
INSERT mart.Two SELECT city, region FROM stg.Depot
-- value Two.y <- Depot.city
-- value Two.x <- Depot.region

-- case: two scripts create a work table of one name in their own ways
CREATE TABLE stg.Work (a int, b int)
INSERT stg.Work SELECT id, boss FROM stg.Courier
-- file: second_script.sql
DROP TABLE stg.Work
CREATE TABLE stg.Work (c int, d int, e int)
INSERT stg.Work SELECT q1, q2, fee FROM stg.Parcel
INSERT mart.Out SELECT * FROM stg.Work
-- value Work.a <- Courier.id
-- value Work.b <- Courier.boss
-- value Work.c <- Parcel.q1
-- value Work.d <- Parcel.q2
-- value Work.e <- Parcel.fee
-- value Out.a <- Work.c
-- value Out.b <- Work.d
-- value Out.c <- Work.e
-- gaps: conflicting-definition

-- case: a rollback that drops a column does not count
CREATE TABLE mart.Wide (a int, b int)
-- file: rollback/undo.sql
ALTER TABLE mart.Wide DROP COLUMN b
-- file: load.sql
INSERT mart.Wide SELECT city, region FROM stg.Depot
-- value Wide.a <- Depot.city
-- value Wide.b <- Depot.region

-- case: a work list in a stored table of constants
CREATE TABLE stg.Jobs (source sysname, target sysname)
INSERT stg.Jobs VALUES ('stg.Depot', 'mart.Out')
GO
CREATE PROC mart.Load AS
DECLARE @s sysname, @t sysname
SELECT @s = source, @t = target FROM stg.Jobs
EXEC ('INSERT ' + @t + ' SELECT * FROM ' + @s)
-- gaps: dynamic-sql

-- case: an update of a table with no definition from another, with bare names
UPDATE stg.Sold SET amount = price * units FROM stg.Price p WHERE p.k = Sold.k AND p.price > 0 AND Sold.units > 0
-- value Sold.amount <- Price.price, Sold.units

-- case: a MERGE between tables with no definition
MERGE stg.Sold t USING stg.Price s ON s.k = t.k WHEN NOT MATCHED THEN INSERT (amount) VALUES (price)
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET gone = amount;
-- value Sold.amount <- Price.price
-- value Sold.gone <- Sold.amount

-- case: a subquery on a table with no definition keeps a bare name that the outer table has too
INSERT mart.Out (a) SELECT (SELECT MAX(amount) FROM stg.Sold WHERE shop = d.code) FROM stg.Depot d
INSERT mart.Out (b) SELECT (SELECT TOP 1 city FROM stg.Shop s WHERE s.k = d.code) FROM stg.Depot d
-- value Out.a <- Sold.amount
-- value Out.b <- Shop.city?, Depot.city?

-- case: a view's column list over a star of a table with no definition, and a join of two stars
CREATE VIEW mart.V AS SELECT d.city, s.* FROM stg.Depot d JOIN stg.Sold s ON s.shop = d.code
GO
SELECT v.*, 1 AS one INTO #t FROM mart.V v
INSERT mart.Two SELECT city, amount FROM #t
-- value V.city <- Depot.city
-- value V.* <- Sold.*
-- value V.amount <- Sold.amount
-- value Two.x <- V.city
-- value Two.y <- V.amount

-- case: a WHILE over a comma list of tables
DECLARE @list varchar(99) = 'city,region,', @c sysname
WHILE CHARINDEX(',', @list) > 0 BEGIN
  SET @c = LEFT(@list, CHARINDEX(',', @list) - 1)
  EXEC ('INSERT mart.Out (a) SELECT ' + @c + ' FROM stg.Depot')
  SET @list = SUBSTRING(@list, CHARINDEX(',', @list) + 1, 99)
END
-- gaps: dynamic-sql

-- case: a string is built in pieces that are run together
DECLARE @a nvarchar(max), @b nvarchar(max), @n nvarchar(2) = NCHAR(13) + NCHAR(10)
SELECT @a = N'WITH c AS (SELECT city FROM stg.Depot)' + @n, @b = CAST(N'' AS nvarchar(max)) + N'UPDATE mart.Out SET a = city FROM c -- all' + @n + 'WHERE b = 1'
EXEC (@a + @b)
-- value Out.a <- Depot.city

-- case: a debug switch prints or runs, and an optional filter is added
CREATE PROC mart.Load @debug bit = 0, @region nvarchar(40) = NULL, @db sysname = N'crm' AS
DECLARE @q nvarchar(max) = N'INSERT mart.Out (a) SELECT city FROM ' + QUOTENAME(@db) + N'.stg.Depot WHERE 1 = 1'
IF @region IS NOT NULL SET @q += N' AND code = @r'
IF @debug = 1 PRINT @q ELSE EXEC sp_executesql @q, N'@r nvarchar(40)', @r = @region
-- value Out.a <- crm.Depot.city
-- gaps: dynamic-sql

-- case: a dynamic pivot with an unknown list is paired by guess
DECLARE @c nvarchar(max) = (SELECT STRING_AGG(QUOTENAME(code), ',') FROM stg.Depot)
EXEC ('INSERT mart.Out SELECT id, ' + @c + ' FROM (SELECT id, depot, fee FROM stg.Parcel) s PIVOT (SUM(fee) FOR depot IN (' + @c + ')) p')
-- value Out.a <- Parcel.id?
-- value Out.b <- Parcel.fee?
-- gaps: dynamic-sql

-- case: a procedure is defined inside sp_executesql inside IF, with GO between
IF NOT EXISTS (SELECT * FROM sys.objects WHERE name = 'P') BEGIN
EXEC dbo.sp_executesql @statement = N'CREATE PROC mart.P AS BEGIN EXEC (''INSERT mart.Out (a) SELECT city + '''''''' FROM stg.Depot'') END' END
GO
-- value Out.a <- Depot.city

-- case: a table that is a copy of a temporary table has its columns everywhere
CREATE PROC mart.Make AS
SELECT city, region INTO #a FROM stg.Depot
SELECT * INTO #b FROM #a
ALTER TABLE #b ADD boss int
SELECT * INTO mart.Made FROM #b
-- file: reader.sql
INSERT mart.Out SELECT * FROM mart.Made
-- value Made.city <- Depot.city
-- value Made.region <- Depot.region
-- value Out.a <- Made.city
-- value Out.b <- Made.region
-- value Out.c <- Made.boss
