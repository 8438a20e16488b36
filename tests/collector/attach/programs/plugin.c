// A library to load while attached. Its constructor calls back into the program.
void plugin_loading(void);
int plugin_work(int number);

__attribute__((constructor)) static void load(void) {
    plugin_loading();
}

__attribute__((noipa)) static int plugin_step(int number) {
    return number * 3 + 1;
}

int plugin_work(int number) {
    return plugin_step(number) + plugin_step(number);
}
