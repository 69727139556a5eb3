/* Loading modules. The dynamic loader keeps the only list of them, so no lock is needed here. */
#include "registry.h"

#include <dirent.h>
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

/* An iterator over the folders to search. It starts as zeros. */
typedef struct folders {
    bool started;
    const char *rest; /* of WEIR_MODULE_PATH */
    char path[PATH_MAX];
} folders;

/* The folder is found from this library's own file, so that an installed tree can be moved. */
static bool find_installed_folder(char path[PATH_MAX])
{
    static const char in_this_library = 0;
    Dl_info unused;
    struct link_map *library = NULL;
    char file[PATH_MAX];

    /* When the library is linked statically, the loader has no name for its file. */
    if (dladdr1(&in_this_library, &unused, (void **)&library, RTLD_DL_LINKMAP) == 0 ||
        realpath(library->l_name[0] != '\0' ? library->l_name : "/proc/self/exe", file) == NULL)
        return false;
    return snprintf(path, PATH_MAX, "%s/%s", dirname(file), WEIR_MODULE_FOLDER) < PATH_MAX;
}

static bool next_folder(folders *at)
{
    if (!at->started) {
        at->started = true;
        at->rest = secure_getenv("WEIR_MODULE_PATH");
        if (find_installed_folder(at->path))
            return true;
    }
    while (at->rest != NULL && *at->rest != '\0') {
        const char *folder = at->rest;
        size_t size = strcspn(folder, ":");
        at->rest += size + (folder[size] == ':');
        /* An empty entry does not mean the working directory, whose files may be anyone's. */
        if (size > 0 && size < PATH_MAX) {
            memcpy(at->path, folder, size);
            at->path[size] = '\0';
            return true;
        }
    }
    return false;
}

static weir_status open_file(const char *path, const char *name, void **handle, weir_error *error)
{
    /* Never unloaded: jobs point into its tables, and its libraries may have started threads. */
    *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (*handle == NULL)
        return weir_error_set(error, WEIR_INVALID, "the module \"%s\" cannot be loaded: %s", name,
                              dlerror());

    const weir_module *module = dlsym(*handle, "weir_module_entry");
    if (module != NULL && weir__module_revision(module->version) == WEIR_MODULE_REVISION)
        return WEIR_OK;
    if (module == NULL)
        weir_error_set(error, WEIR_INVALID, "%s is not a weir module: it has no WEIR_MODULE()",
                       path);
    else
        weir_error_set(
            error, WEIR_INVALID,
            "the module \"%s\" (%s) was built for interface version %u, and this weir has "
            "version %d; build it again",
            name, path, weir__module_revision(module->version), WEIR_MODULE_REVISION);
    dlclose(*handle);
    return WEIR_INVALID;
}

static weir_status open_module(const char *name, void **handle, weir_error *error)
{
    folders at = {0};
    char path[PATH_MAX];

    while (name[strspn(name, NAME_CHARACTERS)] == '\0' && next_folder(&at))
        if (snprintf(path, sizeof path, "%s/%s.so", at.path, name) < PATH_MAX &&
            access(path, F_OK) == 0)
            return open_file(path, name, handle, error);
    weir_error_set(
        error, WEIR_NOT_FOUND,
        "the module \"%s\" is not installed: there is no %s.so in weir's module folder or "
        "in WEIR_MODULE_PATH",
        name, name);
    return WEIR_NOT_FOUND;
}

weir_status weir_module_symbol(const char *module, const char *symbol, const void **address,
                               weir_error *error)
{
    void *handle = NULL;
    weir_status status = open_module(module, &handle, error);

    if (status != WEIR_OK)
        return status;
    *address = dlsym(handle, symbol);
    dlclose(handle);
    if (*address == NULL)
        return weir_error_set(error, WEIR_INVALID, "the module \"%s\" has no %s", module, symbol);
    return WEIR_OK;
}

weir_status weir__module_load(const char *name, const weir_module **module, weir_error *error)
{
    const void *address = NULL;
    weir_status status = weir_module_symbol(name, "weir_module_entry", &address, error);

    *module = address;
    return status;
}

static int is_module_file(const struct dirent *file)
{
    size_t size = strspn(file->d_name, NAME_CHARACTERS);
    return size > 0 && strcmp(file->d_name + size, ".so") == 0;
}

void weir__modules_each(bool (*visit)(const weir_module *module, void *arg), void *arg)
{
    folders at = {0};
    bool going = true;

    while (going && next_folder(&at)) {
        struct dirent **files = NULL;
        int count = scandir(at.path, &files, is_module_file, alphasort);
        for (int i = 0; i < count; i++) {
            const weir_module *module = NULL;
            *strrchr(files[i]->d_name, '.') = '\0';
            if (going && weir__module_load(files[i]->d_name, &module, NULL) == WEIR_OK)
                going = visit(module, arg);
            free(files[i]);
        }
        free(files);
    }
}
