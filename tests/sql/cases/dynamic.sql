-- case: constants, QUOTENAME, REPLACE, CONCAT and FORMATMESSAGE
DECLARE @t sysname = N'Depot', @nl char(2) = CHAR(13) + CHAR(10), @q nvarchar(max)
SET @q = N'INSERT INTO mart.Out (a)' + @nl + 'SELECT region FROM stg.' + QUOTENAME(@t)
EXEC sp_executesql @q
SET @q = REPLACE(REPLACE('INSERT mart.Out (b) SELECT <col> FROM <T>', '<COL>', 'name'), '<T>', CONCAT('stg', NULL, '.', 'Courier'))
EXEC (@q)
SET @q = FORMATMESSAGE('INSERT mart.Out (%s) SELECT %s', 'c', 'fee')
EXEC (@q + ' FROM stg.Parcel')
-- value Out.a <- Depot.region
-- value Out.b <- Courier.name
-- value Out.c <- Parcel.fee

-- case: parameters of sp_executesql
DECLARE @in int = (SELECT MAX(fee) FROM stg.Parcel), @out int, @p nvarchar(99) = N'@i decimal(9, 2), @o int OUTPUT'
EXEC sp_executesql N'UPDATE mart.Out SET a = @i; SELECT @o = city FROM stg.Depot', @p, @in, @out OUTPUT
UPDATE mart.Out SET b = @out
-- value Out.a <- Parcel.fee
-- value Out.b <- Depot.city

-- case: a variable that starts as NULL
DECLARE @where nvarchar(99) = NULL, @table sysname = 'stg.Depot', @q nvarchar(max) = NULL
SET @q = COALESCE(@q + ';', '') + 'INSERT mart.Out (a) SELECT city FROM ' + ISNULL(@table, 'crm.stg.Depot') + ISNULL(' WHERE ' + @where, '')
EXEC (@q)
-- value Out.a <- Depot.city

-- case: names that are chosen together stay together
CREATE PROC mart.Load @mode int AS
DECLARE @column sysname, @source sysname, @q nvarchar(max)
IF @mode = 1 SELECT @column = 'a', @source = 'stg.Depot' ELSE SELECT @column = 'b', @source = 'crm.stg.Depot'
SET @q = 'INSERT mart.Out (' + @column + ')'
SET @q += ' SELECT city FROM ' + @source
EXEC (@q)
-- value Out.a <- Depot.city
-- value Out.b <- crm.Depot.city

-- case: a list of tables in a table variable
DECLARE @list TABLE (target sysname, source sysname), @t sysname, @s sysname
INSERT @list VALUES ('a', 'city FROM stg.Depot'), ('b', 'name FROM stg.Courier')
INSERT @list VALUES ('c', 'fee FROM stg.Parcel')
DECLARE c CURSOR FOR SELECT target, source FROM @list
FETCH c INTO @t, @s
WHILE @@FETCH_STATUS = 0 BEGIN
  EXEC ('INSERT mart.Out (' + @t + ') SELECT ' + @s)
  FETCH c INTO @t, @s
END
-- value Out.a <- Depot.city
-- value Out.b <- Courier.name
-- value Out.c <- Parcel.fee

-- case: many optional clauses
CREATE PROC mart.Load @n int AS
DECLARE @q nvarchar(max) = 'INSERT mart.Out (a) SELECT doc FROM stg.Parcel WHERE 1 = 1'
IF @n = 1 SET @q += ' AND id = 1'
IF @n = 2 SET @q += ' AND weight = 1'
IF @n = 3 SET @q += ' AND depot = 1'
IF @n = 4 SET @q += ' AND fee = 1'
IF @n = 5 SET @q += ' AND q1 = 1'
IF @n = 6 SET @q += ' AND q2 = 1'
EXEC (@q)
-- value Out.a <- Parcel.doc
-- filter Out <- Parcel.id, Parcel.weight, Parcel.depot, Parcel.fee, Parcel.q1, Parcel.q2
-- gaps: dynamic-sql

-- case: unknown values and clauses
CREATE PROC mart.Load @n int, @more nvarchar(99), @day date AS
EXEC ('INSERT mart.Out (a) SELECT TOP ' + @n + ' Depot.city FROM stg.Depot ' + @more)
DECLARE @q nvarchar(max) = 'INSERT mart.Out (b) SELECT fee FROM stg.Parcel WHERE doc > ''' + CONVERT(char(8), @day, 112) + ''' AND id = ' + STR(@n) + ' ' + @more
EXEC (@q)
-- value Out.a <- Depot.city
-- value Out.b <- Parcel.fee
-- gaps: dynamic-sql

-- case: an unknown table, and an unknown database
CREATE PROC mart.Load @name sysname AS
DECLARE @q nvarchar(max) = 'INSERT mart.Two SELECT d.city, x.v FROM stg.Depot d, ' + QUOTENAME(@name) + ' x'
EXEC (@q)
EXEC ('INSERT mart.Out (a) SELECT name FROM [' + @name + '].stg.Courier')
-- value Two.x <- Depot.city
-- value Out.a <- Courier.name?
-- gaps: dynamic-sql

-- case: strings from callers and from defaults
CREATE PROC mart.Copy @column sysname, @source sysname = 'stg.Depot' AS
EXEC ('INSERT mart.Out (' + @column + ') SELECT city FROM ' + @source)
GO
CREATE PROC mart.Relay @c sysname AS EXEC mart.Copy @c, 'crm.stg.Depot'
GO
EXEC mart.Copy 'a'
EXEC mart.Relay b
-- value Out.a <- Depot.city
-- value Out.b <- crm.Depot.city
-- gaps: dynamic-sql

-- case: temporary tables and result sets of dynamic SQL
CREATE TABLE #t (v int)
EXEC ('INSERT #t SELECT city FROM stg.Depot')
INSERT #t EXEC ('EXEC (''SELECT name FROM stg.Courier'')')
EXEC ('USE crm; INSERT #t SELECT code FROM stg.Depot')
INSERT mart.Out (a) SELECT v FROM #t
-- value Out.a <- Depot.city, Courier.name, crm.Depot.code

-- case: a procedure's name in a variable
CREATE PROC mart.Put @p int AS INSERT mart.Two (x) VALUES (@p)
GO
DECLARE @name sysname = 'mart.Put', @run sysname = 'crm' + '.sys.sp_executesql', @f int = (SELECT MAX(fee) FROM stg.Parcel)
EXEC @name @f
EXEC @run N'INSERT dw.mart.Two (y) SELECT city FROM stg.Depot'
-- value Two.x <- Parcel.fee
-- value Two.y <- crm.Depot.city

-- case: SQL that a table holds
DECLARE @q nvarchar(max) = (SELECT TOP 1 doc FROM stg.Parcel)
EXEC (@q)
-- gaps: dynamic-sql

-- case: many strings that differ in a table or in the order of columns
CREATE PROC mart.Load @n int AS
DECLARE @q nvarchar(max) = CASE @n
  WHEN 1 THEN 'INSERT mart.Two SELECT code , city FROM stg.Depot'
  WHEN 2 THEN 'INSERT mart.Two SELECT city , code FROM stg.Depot'
  WHEN 3 THEN 'INSERT mart.Two SELECT code , city FROM crm.stg.Depot'
  ELSE 'INSERT mart.Two SELECT code , city FROM stg.Depot WHERE region = 1' END
EXEC (@q)
-- value Two.x <- Depot.code, Depot.city, crm.Depot.code
-- value Two.y <- Depot.code, Depot.city, crm.Depot.city

-- case: a pivot whose columns are built at run time
DECLARE @cols nvarchar(max) = STUFF((SELECT DISTINCT ',' + QUOTENAME(depot) FROM stg.Parcel FOR XML PATH('')), 1, 1, '')
EXEC ('SELECT id, ' + @cols + ' INTO mart.Wide FROM (SELECT id, depot, fee FROM stg.Parcel) s PIVOT (SUM(fee) FOR depot IN (' + @cols + ')) p')
-- value Wide.id <- Parcel.id
-- gaps: dynamic-sql

-- case: MDX through a linked server
INSERT mart.Two SELECT * FROM OPENQUERY(OLAP, 'SELECT {[Measures].[Sales]} ON COLUMNS FROM [Cube]')
-- value Two.x <- OLAP.Cube.Sales?
-- gaps: column-count-mismatch

-- case: a table parameter handed on, to a function and to dynamic SQL
CREATE TYPE dbo.L AS TABLE (k int, v int)
GO
CREATE FUNCTION dbo.f (@l dbo.L READONLY) RETURNS int AS BEGIN RETURN (SELECT SUM(v) FROM @l) END
GO
CREATE PROC q @l dbo.L READONLY AS
EXEC sp_executesql N'INSERT mart.Two SELECT k, v FROM @rows', N'@rows dbo.L READONLY', @rows = @l
GO
DECLARE @t L
INSERT @t SELECT q1, q2 FROM stg.Parcel
EXEC q @t
INSERT mart.Out (a) SELECT dbo.f(@t)
-- value Two.x <- Parcel.q1
-- value Two.y <- Parcel.q2
-- value Out.a <- Parcel.q2

-- case: a column list trimmed of its last comma
DECLARE @cols nvarchar(max) = 'city,' + 'region,', @sql nvarchar(max)
SET @cols = LEFT(@cols, LEN(@cols) - 1)
SET @sql = 'INSERT mart.Two SELECT ' + @cols + ' FROM stg.Depot'
EXEC (@sql)
-- value Two.x <- Depot.city
-- value Two.y <- Depot.region

-- case: a column list trimmed of its first comma
DECLARE @cols nvarchar(max) = ',city,region'
DECLARE @sql nvarchar(max) = 'INSERT mart.Two SELECT ' + STUFF(@cols, 1, 1, '') + ' FROM stg.' + SUBSTRING('xDepot', 2, 99)
EXEC (@sql)
-- value Two.x <- Depot.city
-- value Two.y <- Depot.region

-- case: dynamic SQL with an unknown list of values, date and TOP
CREATE PROC p @ids varchar(99), @d date, @n int, @w nvarchar(max) AS
DECLARE @sql nvarchar(max) = N'INSERT mart.Two SELECT TOP (' + CAST(@n AS varchar) + ') fee, ''' + CONVERT(char(8), @d, 112)
 + ''' FROM stg.Parcel WHERE id IN (' + @ids + ') AND ' + @w + ' ORDER BY ' + @w
EXEC sys.sp_executesql @sql
-- value Two.x <- Parcel.fee
-- gaps: dynamic-sql

-- case: dynamic SQL with an unknown SET list item and an unknown WHERE
CREATE PROC p @more nvarchar(max), @where nvarchar(max) AS
EXEC ('UPDATE o SET a = p.fee ' + @more + ' FROM mart.Out o JOIN stg.Parcel p ON p.id = o.b ' + @where)
EXEC ('UPDATE o SET b = p.weight, ' + @more + ' FROM mart.Out o JOIN stg.Parcel p ON ' + @where)
-- value Out.a <- Parcel.fee
-- value Out.b <- Parcel.weight
-- gaps: dynamic-sql

-- case: an unknown suffix that touches a table's name or a keyword
CREATE PROC p @where nvarchar(max) AS
EXEC ('INSERT mart.Two SELECT d.city, d.region FROM stg.Depot d' + @where)
EXEC ('INSERT mart.Out (a) SELECT fee FROM stg.Parcel WHERE 1=1' + @where)
-- value Two.x <- Depot.city
-- value Two.y <- Depot.region
-- value Out.a <- Parcel.fee
-- gaps: dynamic-sql

-- case: a cursor over constants drives dynamic SQL
DECLARE @s sysname, @c sysname, @t sysname, @sql nvarchar(max)
DECLARE c CURSOR FOR SELECT * FROM (VALUES ('Depot', 'city', 'x'), ('Courier', 'name', 'y')) v (s, c, t)
OPEN c FETCH c INTO @s, @c, @t
WHILE @@FETCH_STATUS = 0 BEGIN
 SET @sql = 'INSERT mart.Two (' + QUOTENAME(@t) + ') SELECT ' + @c + ' FROM stg.' + QUOTENAME(@s)
 EXEC (@sql)
 FETCH c INTO @s, @c, @t
END
-- value Two.x <- Depot.city
-- value Two.y <- Courier.name

-- case: STRING_SPLIT of a constant drives dynamic SQL
DECLARE @c sysname
DECLARE c CURSOR FOR SELECT value FROM STRING_SPLIT('city,region', ',')
OPEN c FETCH c INTO @c
EXEC ('INSERT mart.Two (x) SELECT ' + @c + ' FROM stg.Depot')
-- value Two.x <- Depot.city, Depot.region

-- case: a function builds the SQL from its argument
CREATE FUNCTION dbo.q (@t sysname) RETURNS nvarchar(max) AS BEGIN RETURN 'INSERT mart.Two (x) SELECT city FROM stg.' + @t END
GO
DECLARE @sql nvarchar(max) = dbo.q('Depot')
EXEC (@sql)
-- value Two.x <- Depot.city

-- case: a procedure builds the SQL in an output parameter
CREATE PROC q @t sysname, @sql nvarchar(max) OUTPUT AS SET @sql = 'INSERT mart.Two (x) SELECT city FROM stg.' + @t
GO
DECLARE @s nvarchar(max)
EXEC q 'Depot', @s OUTPUT
EXEC (@s)
-- value Two.x <- Depot.city

-- case: an uninitialised variable and ISNULL build the string
DECLARE @sql nvarchar(max)
SET @sql = ISNULL(@sql, '') + 'INSERT mart.Two (x) '
SELECT @sql += 'SELECT city' + CHAR(13) + CHAR(10), @sql += REPLICATE(' ', 2) + 'FROM stg.Depot'
EXEC (@sql)
-- value Two.x <- Depot.city

-- case: a column list gathered from a table variable
DECLARE @c TABLE (n int, name sysname)
INSERT @c VALUES (1, 'city'), (2, 'region')
DECLARE @list nvarchar(max)
SELECT @list = STRING_AGG(QUOTENAME(name), ', ') FROM @c
EXEC ('INSERT mart.Two SELECT ' + @list + ' FROM stg.Depot')
-- value Two.x <- Depot.city
-- value Two.y <- Depot.region

-- case: a column list gathered row by row
DECLARE @c TABLE (name sysname)
INSERT @c VALUES ('city'), ('region')
DECLARE @list nvarchar(max)
SELECT @list = COALESCE(@list + ', ', '') + QUOTENAME(name) FROM @c
EXEC ('INSERT mart.Two SELECT ' + @list + ' FROM stg.Depot')
-- value Two.x <- Depot.city
-- value Two.y <- Depot.region

-- case: a column list gathered from some rows is not known
DECLARE @c TABLE (name sysname, used bit)
INSERT @c VALUES ('city', 0), ('region', 1)
DECLARE @list nvarchar(max) = (SELECT STRING_AGG(name, ',') FROM @c WHERE used = 1)
EXEC ('INSERT mart.Two (x) SELECT ' + @list + ' FROM stg.Depot')
-- gaps: dynamic-sql

-- case: an unknown clause that touches the last table's name
CREATE PROC p @rest nvarchar(max) AS
EXEC ('INSERT mart.Two (x) SELECT city FROM stg.Depot' + @rest)
EXEC ('INSERT mart.Two (y) SELECT city FROM stg.Sales' + @rest)
-- value Two.x <- Depot.city
-- gaps: dynamic-sql
