#include <string.h>

#include "link/linker.h"

/* A function's names are hashed at every call, so long ones count towards its size. */
static ph_hash key_of(ph_linker *linker, const char *name)
{
    size_t length = strlen(name);
    if (linker->call_depth)
        ph_charge_inlining(linker, length / 128);
    return ph_hash_bytes(ph_secret_seed(), name, length);
}

static void add(ph_linker *linker, ph_scope *scope, const char *name, ph_hash key,
                ph_symbol *symbol)
{
    if (!*name)
        ph_throwf(linker->trap, PHASOR_INVALID_MODEL, "an input or initializer has no name");
    if (ph_table_get(&scope->symbols, key))
        ph_throwf(linker->trap, PHASOR_INVALID_MODEL,
                  "duplicate name: '%s' is defined more than once", name);
    ph_table_put(&scope->symbols, &linker->scratch, key, symbol);
}

ph_symbol *ph_define(ph_linker *linker, ph_scope *scope, const char *name)
{
    ph_hash key = key_of(linker, name);
    ph_symbol *symbol = ph_table_get(&scope->results, key);
    if (!symbol) {
        symbol = PH_NEW(&linker->scratch, ph_symbol);
        symbol->name = (ph_name){name, (int32_t)linker->symbols.count};
        symbol->home = scope->draft;
        PH_APPEND(&linker->scratch, linker->symbols, symbol);
    }
    add(linker, scope, name, key, symbol);
    return symbol;
}

void ph_bind(ph_linker *linker, ph_scope *scope, const char *name, ph_symbol *symbol)
{
    if (!symbol) {
        symbol = PH_NEW(&linker->scratch, ph_symbol);
        symbol->name = (ph_name){"", PH_NO_VALUE};
    }
    add(linker, scope, name, key_of(linker, name), symbol);
}

ph_symbol *ph_lookup(ph_linker *linker, const ph_scope *scope, const char *name)
{
    ph_hash key = key_of(linker, name);
    for (; scope; scope = scope->parent) {
        ph_symbol *symbol = ph_table_get(&scope->symbols, key);
        if (symbol)
            return symbol;
    }
    return NULL;
}

ph_symbol *ph_symbol_of(const ph_linker *linker, int32_t id)
{
    return id == PH_NO_VALUE ? NULL : linker->symbols.items[id];
}
