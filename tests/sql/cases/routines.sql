-- case: a function does not mix its callers
CREATE FUNCTION mart.Tidy(@s nvarchar(80)) RETURNS nvarchar(80) AS BEGIN RETURN LTRIM(RTRIM(@s)) END
GO
CREATE VIEW mart.v AS SELECT mart.Tidy(name) AS who, dw.mart.Tidy(mart.Tidy(phone)) AS dial FROM stg.Courier
-- value v.who <- Courier.name
-- value v.dial <- Courier.phone

-- case: a function that looks a value up, and one named like a built-in
CREATE FUNCTION dbo.Format(@code char(3)) RETURNS int WITH SCHEMABINDING, RETURNS NULL ON NULL INPUT BEGIN
  DECLARE @r int
  SELECT @r = city FROM stg.Depot WHERE code = @code
  RETURN (@r)
END
GO
CREATE VIEW mart.v AS SELECT dbo.Format(depot) AS town FROM stg.Parcel
-- value v.town <- Depot.city, Parcel.depot
-- filter v.town <- Depot.code, Parcel.depot

-- case: a multi-statement table function
CREATE FUNCTION mart.Towns() RETURNS @r TABLE (t nvarchar(40)) AS
BEGIN INSERT INTO @r SELECT city FROM stg.Depot RETURN END
GO
CREATE VIEW mart.v AS SELECT * FROM mart.Towns()
-- value Towns.t <- Depot.city
-- value v.t <- Towns.t

-- case: an inline function passes its arguments on
CREATE FUNCTION dbo.Split(@s int, @k int) RETURNS TABLE AS RETURN (SELECT @s + 1 AS part, city FROM stg.Depot WHERE code = @k)
GO
CREATE VIEW mart.v AS SELECT a.part AS one, b.part AS two, a.city
FROM stg.Parcel p CROSS APPLY dbo.Split(p.q1, p.depot) a CROSS APPLY Split(q2, DEFAULT) b
-- value Split.city <- Depot.city
-- value v.one <- Split.part, Parcel.q1
-- value v.two <- Split.part, Parcel.q2
-- value v.city <- Split.city
-- filter v <- Parcel.depot

-- case: input and output parameters
CREATE PROC mart.Put @p int, @q int = 0 AS INSERT mart.Two VALUES (@p, @q)
GO
CREATE PROC mart.Get @k int, @r int OUTPUT AS SELECT @r = city FROM stg.Depot WHERE code = @k RETURN (SELECT MAX(id) FROM stg.Courier)
GO
CREATE PROC mart.Load AS
DECLARE @f int = (SELECT MAX(fee) FROM stg.Parcel), @t int, @status int
EXEC @status = mart.Get @f, @t OUT
EXEC mart.Put @q = @f, @p = @t
INSERT mart.Out (a) VALUES (@status)
-- value Two.x <- Depot.city
-- value Two.y <- Parcel.fee
-- value Out.a <- Courier.id

-- case: arguments that SQL Server would refuse
CREATE PROC mart.Put @p int, @q int = 0 AS INSERT mart.Two VALUES (@p, @q)
GO
EXEC mart.Put @z = 1
-- gaps: unknown-parameter missing-parameter

-- case: too many arguments
CREATE PROC mart.Put @p int AS RETURN
GO
EXEC mart.Put 1, 2
-- gaps: unknown-parameter

-- case: table-valued parameters
CREATE TYPE mart.Pairs AS TABLE (p int, q int)
GO
CREATE PROC mart.Put @rows mart.Pairs READONLY AS INSERT mart.Two SELECT q, p FROM @rows
GO
CREATE PROC mart.Relay @rows mart.Pairs READONLY AS EXEC mart.Put @rows
GO
CREATE FUNCTION mart.Top_(@rows mart.Pairs READONLY) RETURNS TABLE RETURN SELECT q FROM @rows
GO
DECLARE @t mart.Pairs
INSERT @t SELECT code, city FROM stg.Depot WHERE region = 'N'
EXEC mart.Relay @t
INSERT mart.Out (a) SELECT q FROM mart.Top_(@t)
-- value Two.x <- Depot.city
-- value Two.y <- Depot.code
-- value Out.a <- Top_.q, Depot.city
-- filter Two <- Depot.region

-- case: INSERT EXEC through two procedures
CREATE PROC mart.List @all bit AS
IF @all = 1 SELECT name, id FROM stg.Courier ELSE SELECT city, code FROM stg.Depot
GO
CREATE PROC mart.Relay AS EXEC mart.List 1
GO
INSERT mart.Two EXEC mart.Relay
-- value Two.x <- Courier.name, Depot.city
-- value Two.y <- Courier.id, Depot.code

-- case: result sets that do not fit
CREATE PROC mart.List AS SELECT name, id FROM stg.Courier
GO
EXEC mart.List WITH RESULT SETS ((a int, b int, c decimal(9, 2)))
-- gaps: column-count-mismatch

-- case: procedures that call each other
CREATE PROC mart.Ping @a int, @b int AS INSERT mart.Two (x) VALUES (@a) EXEC mart.Pong @b, @a
GO
CREATE PROC mart.Pong @a int, @b int AS INSERT mart.Two (y) VALUES (@b) EXEC mart.Ping @a, 0
GO
DECLARE @f int = (SELECT MAX(fee) FROM stg.Parcel)
EXEC mart.Pong @f, 0
-- value Two.x <- Parcel.fee
-- value Two.y <- Parcel.fee

-- case: a recursive function
CREATE FUNCTION mart.Chain(@id int) RETURNS int AS BEGIN
  RETURN (SELECT name + mart.Chain(boss) FROM stg.Courier WHERE id = @id) END
GO
CREATE VIEW mart.v AS SELECT mart.Chain(1) AS chain
-- value v.chain <- Courier.name, Courier.boss

-- case: code that cannot be seen
CREATE FUNCTION mart.Clr(@s int) RETURNS int AS EXTERNAL NAME a.b.c
GO
INSERT mart.Out (a, b) SELECT mart.Clr(fee), mart.Absent(weight) FROM stg.Parcel
EXEC master..xp_cmdshell 'bcp x out y'
INSERT mart.Two EXEC sp_LoadSales
-- value Out.a <- Parcel.fee
-- value Out.b <- Parcel.weight
-- gaps: clr undeclared-routine shell-command

-- case: a name without a schema means the module's own first
CREATE TABLE dbo.Courier (name int)
CREATE TABLE dbo.Only (name int)
GO
CREATE PROC stg.Load AS INSERT mart.Two SELECT phone, o.name FROM Courier, Only o
-- value Two.x <- Courier.phone
-- value Two.y <- Only.name

-- case: a default that calls a function takes its value from what that reads
CREATE FUNCTION mart.TopFee() RETURNS money AS BEGIN RETURN (SELECT MAX(fee) FROM stg.Parcel) END
GO
CREATE TABLE mart.Priced (
    a money DEFAULT mart.TopFee() NOT NULL, b money, c money DEFAULT (1.5), d int DEFAULT NEXT VALUE FOR mart.Ids)
ALTER TABLE mart.Priced ADD CONSTRAINT DF_b DEFAULT ([mart].[TopFee]() * 2) FOR [b]
INSERT mart.Priced SELECT weight, q1, q2, id FROM stg.Parcel
-- value Priced.a <- Parcel.fee, Parcel.weight
-- value Priced.b <- Parcel.fee, Parcel.q1
-- value Priced.c <- Parcel.q2
-- value Priced.d <- Parcel.id
