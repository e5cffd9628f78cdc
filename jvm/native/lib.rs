//! Links the engine's JVM adapter into a library of its own. The Python extension module cannot
//! serve, as it needs Python's symbols in the process that loads it.

use rowstamp as _;
