-- case: a value that is pasted into a string is a value
DECLARE @c nvarchar(40), @f money, @k int, @q nvarchar(max)
SELECT @c = city FROM stg.Depot
SELECT @f = fee, @k = id FROM stg.Parcel
SET @q = 'INSERT mart.Out (a, b, c) SELECT ''' + REPLACE(@c, '''', '''''') + ''', 2 * ' + CAST(@f AS varchar(20)) + ', name FROM stg.Courier WHERE id = ' + STR(@k)
EXEC (@q)
-- value Out.a <- Depot.city
-- value Out.b <- Parcel.fee
-- value Out.c <- Courier.name
-- gaps: dynamic-sql

-- case: a parameter that is pasted into a string is a value of each caller
CREATE PROC mart.Put @v nvarchar(99) AS EXEC ('UPDATE mart.Out SET a = N''x ' + @v + '''')
GO
DECLARE @c nvarchar(40) = (SELECT MAX(city) FROM stg.Depot)
EXEC mart.Put @c
-- value Out.a <- Depot.city
-- gaps: dynamic-sql

-- case: numbers are worked out
DECLARE @n int = 1, @q nvarchar(max)
SET @n = @n * 3 - 1
SET @q = 'INSERT mart.Out (a, b) SELECT q' + CAST(@n AS varchar) + ', q' + CONVERT(char(1), @n + 1 - 2) + ' FROM stg.Parcel'
EXEC (@q)
-- value Out.a <- Parcel.q2
-- value Out.b <- Parcel.q1

-- case: a counter names a column in each round
DECLARE @i int = 1, @q nvarchar(max)
WHILE @i <= 2 BEGIN
  SET @q = CONCAT('INSERT mart.Out (a) SELECT q', @i, ' FROM stg.Parcel')
  EXEC (@q)
  SET @i = @i + 1
END
-- value Out.a <- Parcel.q1, Parcel.q2

-- case: the current database's name
DECLARE @q nvarchar(max) = 'INSERT ' + QUOTENAME(DB_NAME()) + '.mart.Out (a) SELECT city FROM ' + DB_NAME() + '.stg.Depot'
EXEC (@q)
-- value Out.a <- Depot.city

-- case: a column list gathered by FOR XML PATH
DECLARE @cols TABLE (name sysname), @list nvarchar(max)
INSERT @cols VALUES ('city'), ('region')
SET @list = STUFF((SELECT ', ' + QUOTENAME(name) FROM @cols FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)'), 1, 2, '')
EXEC ('INSERT mart.Two SELECT ' + @list + ' FROM stg.Depot')
SELECT @list = STUFF((SELECT ',' + c FROM (VALUES ('name'), ('phone')) v(c) FOR XML PATH('')), 1, 1, '')
EXEC ('INSERT mart.Out (a, b) SELECT ' + @list + ' FROM stg.Courier')
-- value Two.x <- Depot.city
-- value Two.y <- Depot.region
-- value Out.a <- Courier.name
-- value Out.b <- Courier.phone

-- case: a string changes its database
DECLARE @db sysname = 'crm'
EXEC ('USE ' + @db + '; INSERT dw.mart.Out (a) SELECT city FROM stg.Depot')
INSERT mart.Out (b) SELECT city FROM stg.Depot
EXEC crm.sys.sp_executesql N'INSERT dw.mart.Out (c) SELECT city FROM stg.Depot'
-- value Out.a <- crm.Depot.city
-- value Out.b <- Depot.city
-- value Out.c <- crm.Depot.city

-- case: a string within a string, with parameters in another order
DECLARE @v sql_variant = (SELECT MAX(fee) FROM stg.Parcel), @w sql_variant = (SELECT MAX(name) FROM stg.Courier)
EXEC sp_executesql @params = N'@a sql_variant, @b sql_variant', @stmt = N'EXEC sp_executesql N''INSERT mart.Two VALUES (@x, @y)'', N''@x sql_variant, @y sql_variant'', @a, @b', @b = @v, @a = @w
-- value Two.x <- Courier.name
-- value Two.y <- Parcel.fee

-- case: a string that is used again for another statement
DECLARE @q nvarchar(max)
SELECT @q = 'INSERT mart.Out (a) '
SELECT @q = @q + 'SELECT city FROM stg.Depot'
PRINT @q
EXEC (@q)
SELECT @q = N'INSERT mart.Out (b) ', @q += 'SELECT name FROM stg.Courier'
EXECUTE sys.sp_executesql @q
-- value Out.a <- Depot.city
-- value Out.b <- Courier.name

-- case: a temporary table that a string makes is gone after it
CREATE TABLE #t (v sql_variant)
INSERT #t SELECT city FROM stg.Depot
EXEC ('SELECT name AS v INTO #t FROM stg.Courier; INSERT mart.Out (b) SELECT v FROM #t')
INSERT mart.Out (a) SELECT v FROM #t
-- value Out.a <- Depot.city
-- value Out.b <- Courier.name

-- case: a string adds a column to a temporary table, and another fills it
CREATE TABLE #t (k int)
DECLARE @c sysname = 'town'
EXEC ('ALTER TABLE #t ADD ' + @c + ' nvarchar(40)')
EXEC ('INSERT #t SELECT 1, city FROM stg.Depot')
INSERT mart.Two SELECT * FROM #t
-- value Two.y <- Depot.city

-- case: CASE picks by a known value
CREATE PROC mart.Copy @kind varchar(9) AS
DECLARE @from sysname = CASE @kind WHEN 'near' THEN 'stg.Depot' ELSE 'crm.stg.Depot' END
DECLARE @to sysname = CASE @kind WHEN 'near' THEN 'a' ELSE 'b' END
EXEC ('INSERT mart.Out (' + @to + ') SELECT city FROM ' + @from)
-- value Out.a <- Depot.city
-- value Out.b <- crm.Depot.city

-- case: two IFs with one condition choose together
CREATE PROC mart.Copy @more bit AS
DECLARE @q nvarchar(max) = 'INSERT mart.Out ('
IF @more = 1 SET @q += 'b, '
SET @q += 'a) SELECT '
IF @more = 1 SET @q += 'region, '
EXEC (@q + 'city FROM stg.Depot')
-- value Out.a <- Depot.city
-- value Out.b <- Depot.region

-- case: a generic loader with two callers
CREATE PROC mart.Copy @s sysname, @t sysname, @cols nvarchar(max) = N'*' AS
DECLARE @q nvarchar(max) = N'TRUNCATE TABLE {t}; INSERT {t} SELECT {c} FROM {s};'
SET @q = REPLACE(REPLACE(REPLACE(@q, '{t}', @t), '{s}', @s), '{c}', @cols)
EXEC sp_executesql @q
GO
EXEC mart.Copy 'stg.Depot', 'mart.Out'
EXEC mart.Copy @t = 'mart.Two', @s = 'stg.Courier', @cols = 'phone, name'
-- value Out.a <- Depot.code
-- value Out.b <- Depot.city
-- value Out.c <- Depot.region
-- value Two.x <- Courier.phone
-- value Two.y <- Courier.name
-- gaps: dynamic-sql

-- case: the parts of a name
DECLARE @n sysname = '[stg].[Depot]', @q nvarchar(max)
SET @q = 'INSERT mart.Out (a) SELECT city FROM ' + QUOTENAME(PARSENAME(@n, 2)) + '.' + QUOTENAME(PARSENAME(@n, 1))
EXEC (@q)
SET @n = 'stg_Courier'
SET @q = 'INSERT mart.Out (b) SELECT name FROM ' + LEFT(@n, CHARINDEX('_', @n) - 1) + '.' + SUBSTRING(@n, CHARINDEX('_', @n) + 1, 99)
EXEC (@q)
-- value Out.a <- Depot.city
-- value Out.b <- Courier.name

-- case: a column list from the catalog
CREATE TABLE mart.Depot (region nvarchar(40), code char(3), city nvarchar(40))
GO
DECLARE @list nvarchar(max)
SELECT @list = STRING_AGG(QUOTENAME(name), ', ') FROM sys.columns WHERE object_id = OBJECT_ID('stg.Depot')
EXEC ('INSERT mart.Depot (' + @list + ') SELECT ' + @list + ' FROM stg.Depot')
-- value Depot.code <- Depot.code?
-- value Depot.city <- Depot.city?
-- value Depot.region <- Depot.region?
-- gaps: dynamic-sql

-- case: an unknown list among known columns
DECLARE @more nvarchar(max) = APP_NAME()
EXEC ('INSERT mart.Out (a, ' + @more + ') SELECT city, ' + @more + ' FROM stg.Depot')
-- value Out.a <- Depot.city
-- gaps: dynamic-sql

-- case: an unknown table keeps what the other tables give
DECLARE @t sysname = APP_NAME()
EXEC ('INSERT mart.Out (a, b) SELECT d.city, u.v FROM stg.Depot d JOIN stg.' + @t + ' u ON u.k = d.code')
-- value Out.a <- Depot.city
-- gaps: dynamic-sql

-- case: upkeep with unknown names moves no data
DECLARE @t sysname = APP_NAME()
EXEC ('ALTER INDEX ALL ON ' + @t + ' REBUILD')
EXEC ('UPDATE STATISTICS ' + @t + '; DBCC CHECKIDENT (''' + @t + ''', RESEED, 1)')
EXEC ('GRANT SELECT ON mart.Out TO ' + @t)
EXEC ('BACKUP DATABASE ' + @t + ' TO DISK = ''' + @t + '''')

-- case: a date that is pasted into OPENQUERY
DECLARE @d varchar(10) = CONVERT(varchar(10), (SELECT MAX(c) FROM mart.Out), 120), @q nvarchar(max)
SET @q = 'INSERT mart.Out (a) SELECT n FROM OPENQUERY(far, ''SELECT amount AS n FROM erp.dbo.Bill WHERE day > ''''' + @d + ''''''')'
EXEC (@q)
-- value Out.a <- erp.Bill.amount
-- impact Out.c -> Out.a
-- gaps: dynamic-sql

-- case: MySQL behind a linked server that nothing describes
INSERT mart.Out (a) SELECT n FROM OPENQUERY(far, 'SELECT IF(b.amount NOT REGEXP ''^[0-9]'', 0, 1) AS n # a remark
FROM shop.`bill` b')
-- value Out.a <- far.bill.amount

-- case: a view is made from a string with a known name
DECLARE @v sysname = 'Towns', @q nvarchar(max)
SET @q = 'CREATE OR ALTER VIEW mart.' + @v + ' AS SELECT city FROM stg.Depot'
EXEC (@q)
GO
INSERT mart.Out (a) SELECT * FROM mart.Towns
-- value Towns.city <- Depot.city
-- value Out.a <- Towns.city

-- case: a string selects into a table whose name a caller gives
CREATE PROC mart.Snap @t sysname AS EXEC ('SELECT code, city INTO mart.' + @t + ' FROM stg.Depot')
GO
EXEC mart.Snap 'Monday'
-- value Monday.code <- Depot.code
-- value Monday.city <- Depot.city
-- gaps: dynamic-sql

-- case: a work list is read row by row
DECLARE @jobs TABLE (id int IDENTITY, target sysname, source sysname), @i int = 1, @t sysname, @s sysname
INSERT @jobs SELECT 'a', 'city' UNION ALL SELECT 'b', 'region'
WHILE @i <= (SELECT COUNT(*) FROM @jobs) BEGIN
  SET @t = (SELECT target FROM @jobs WHERE id = @i)
  SET @s = (SELECT source FROM @jobs WHERE id = @i)
  EXEC ('INSERT mart.Out (' + @t + ') SELECT ' + @s + ' FROM stg.Depot')
  SET @i += 1
END
-- value Out.a <- Depot.city
-- value Out.b <- Depot.region

-- case: a file whose folder is not known
DECLARE @q nvarchar(max) = 'BULK INSERT mart.Two FROM ''' + APP_NAME() + '\rates.csv'' WITH (FIRSTROW = 2)'
EXEC (@q)
-- value Two.x <- rates.csv.x?
-- value Two.y <- rates.csv.y?
-- gaps: dynamic-sql

-- case: EXEC AT passes a value, and fills a table
DECLARE @c sql_variant = (SELECT MAX(city) FROM stg.Depot)
INSERT mart.Two EXEC ('SELECT amount, ? FROM erp.dbo.Bill', @c) AT far
-- value Two.x <- erp.Bill.amount
-- value Two.y <- Depot.city

-- case: a prepared statement
DECLARE @h int, @c sql_variant = (SELECT MAX(city) FROM stg.Depot)
EXEC sp_prepexec @h OUTPUT, N'@p sql_variant', N'INSERT mart.Two SELECT @p, name FROM stg.Courier', @c
-- value Two.x <- Depot.city
-- value Two.y <- Courier.name

-- case: a dynamic UNPIVOT of listed columns, with a comment in the string
DECLARE @cols nvarchar(99) = N'[q1],[q2]'
EXEC (N'-- the quarters
INSERT mart.Two SELECT k, v FROM stg.Parcel UNPIVOT (v FOR k IN (' + @cols + N')) u')
-- value Two.y <- Parcel.q1, Parcel.q2

-- case: NULLIF and TRIM keep a name
DECLARE @t sysname = ISNULL(NULLIF(TRIM(' Depot '), ''), 'Courier')
EXEC ('INSERT mart.Out (a) SELECT city FROM [stg].[' + @t + ']')
-- value Out.a <- Depot.city

-- case: a switch to a table that is not known
DECLARE @t sysname = APP_NAME()
EXEC ('ALTER TABLE mart.Two SWITCH PARTITION 1 TO ' + @t + ' PARTITION 1')
-- gaps: dynamic-sql

-- case: a list of twenty tables
DECLARE @t sysname
DECLARE c CURSOR FOR SELECT t FROM (VALUES ('A'), ('B'), ('C'), ('D'), ('E'), ('F'), ('G'), ('H'), ('I'), ('J'),
  ('K'), ('L'), ('M'), ('N'), ('O'), ('P'), ('Q'), ('R'), ('S'), ('T')) v(t)
OPEN c FETCH c INTO @t
EXEC ('INSERT mart.Out (a) SELECT v FROM stg.Shop' + @t)
-- value Out.a <- ShopA.v, ShopB.v, ShopC.v, ShopD.v, ShopE.v, ShopF.v, ShopG.v, ShopH.v, ShopI.v, ShopJ.v
-- value Out.a <- ShopK.v, ShopL.v, ShopM.v, ShopN.v, ShopO.v, ShopP.v, ShopQ.v, ShopR.v, ShopS.v, ShopT.v

-- case: a caller's number ends a name, and its other arguments stay as their defaults
CREATE PROC mart.Quarter @n int, @from sysname = 'stg.Parcel' AS EXEC ('INSERT mart.Out (a) SELECT q' + @n + ' FROM ' + @from)
GO
CREATE PROC mart.Pass @n int AS EXEC mart.Quarter @n
GO
EXEC mart.Pass 2
-- value Out.a <- Parcel.q2
-- gaps: dynamic-sql

-- case: a caller reads the result of a string that is built from a default
CREATE PROC stg.Rows_ @t sysname = 'stg.Depot' AS EXEC ('SELECT code, city FROM ' + @t)
GO
INSERT mart.Two EXEC stg.Rows_
-- value Two.x <- Depot.code
-- value Two.y <- Depot.city
-- gaps: dynamic-sql

-- case: a default in one string does not mix with a caller's name
CREATE PROC stg.Rows_ @t sysname = 'stg.Depot' AS EXEC ('SELECT city FROM ' + @t)
GO
INSERT mart.Two (x) EXEC stg.Rows_ 'crm.stg.Depot'
-- value Two.x <- crm.Depot.city
-- gaps: dynamic-sql
