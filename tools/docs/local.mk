noinst_PROGRAMS += tools/docs/operator-table
tools_docs_operator_table_SOURCES = tools/docs/operator_table.c
tools_docs_operator_table_LDADD = src/libcore.la $(PROTOBUF_C_LIBS)

.PHONY: operator-table
operator-table: tools/docs/operator-table$(EXEEXT)
	tools/docs/operator-table$(EXEEXT) >$(srcdir)/docs/reference/operators.md
