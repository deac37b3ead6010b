// Links and loads the client's library. Naming a server sends nothing to it.
#include <weft/server.hpp>

int main() { const weft::Server server("http://127.0.0.1:8080"); }
