"""SQL Server's own routines: which they are, and which run SQL that they are given as a string."""

from gleanline.sql import ir

# For each, the name of the argument that holds the SQL, and whether that is its first one.
_RUNNERS = {
    "sp_executesql": ("@stmt @statement", True),
    "sp_sqlexec": ("@p1", True),
    "sp_msforeachdb": ("@command1", True),
    "sp_msforeachtable": ("@command1", True),
    "sp_send_dbmail": ("@query", False),
}
# People name their own procedures sp_LoadSales too. Microsoft's start like this.
_SYSTEM_PREFIXES = tuple(
    """xp_ sp_add sp_attach sp_autostats sp_bind sp_cdc sp_change sp_columns sp_configure sp_control sp_createstats
    sp_cursor sp_cycle sp_databases sp_db sp_default sp_depends sp_describe sp_detach sp_drop sp_estimate sp_execute
    sp_fulltext sp_getapplock sp_grant sp_help sp_invoke sp_linked sp_lock sp_ms sp_oa sp_password sp_prepare sp_query
    sp_readerrorlog sp_recompile sp_refresh sp_releaseapplock sp_rename sp_repl sp_revoke sp_send_dbmail sp_sequence
    sp_server sp_set sp_spaceused sp_start_job sp_stop_job sp_tableoption sp_tables sp_testlinkedserver sp_trace
    sp_unbind sp_unprepare sp_updatestats sp_validate sp_who sp_xml sp_xtp sp_prepexec sysmail_
    agent_datetime fn_builtin_permissions fn_dblog fn_get_audit_file fn_helpcollations fn_hadr_ fn_listextendedproperty
    fn_my_permissions fn_serversharedd fn_sqlvarbasetostr fn_trace_ fn_varbintohex fn_virtualfilestats fn_xe_""".split()
)
_METHODS = frozenset(
    """value query exist nodes modify write tostring getlevel getancestor getdescendant getreparentedvalue
    isdescendantof astextzm asgml asbinaryzm makevalid reduce filter reorientobject envelopecenter""".split()
)


def names_method(parts: tuple[str, ...]) -> bool:
    """Whether a call such as `a.b(...)` looks like that of a built-in type's method, and not of a user's function."""
    is_built_in = parts[-1].casefold() in _METHODS or parts[-1].startswith("ST") or parts[0].startswith("@")
    return is_built_in and parts[-2].casefold() != "dbo"


def is_system(database: str, schema: str, name: str) -> bool:
    if schema.casefold() != "dbo":
        return schema.casefold() == "sys" or (database.casefold(), schema.casefold()) == ("ssisdb", "catalog")
    return name.casefold().startswith(_SYSTEM_PREFIXES + ("sp_",) * (database.casefold() == "msdb"))


def as_dynamic(call: ir.Execute) -> ir.Dynamic | None:
    procedure = call.name[3].casefold()
    if procedure == "sp_prepexec" and len(call.arguments) > 2:
        _, declared, sql, *values = call.arguments
        return ir.Dynamic(call.line, sql.expr, values, call.name[1], call.name[0], declared.expr)
    if procedure not in _RUNNERS or not call.arguments:
        return None
    names, is_first = _RUNNERS[procedure]
    named = (argument for argument in call.arguments if argument.name.casefold() in names.split())
    given = next(named, call.arguments[0] if is_first else None)
    if given is None:
        return None
    dynamic = ir.Dynamic(call.line, given.expr, [], call.name[1], call.name[0], result_sets=call.result_sets)
    if procedure == "sp_executesql" and len(call.arguments) > 1:
        dynamic.parameters, dynamic.arguments = call.arguments[1].expr, call.arguments[2:]
    elif procedure.startswith("sp_msforeach") and given.expr.text:
        parts = [given.expr.text, ir.Text("literal", "?"), ir.Text("unknown")]
        dynamic.sql = ir.Expr(given.expr.values, text=ir.Text("replace", parts=parts))
    return dynamic
