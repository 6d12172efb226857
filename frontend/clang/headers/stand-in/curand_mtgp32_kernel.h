// Clang's runtime wrapper includes this header even where the toolkit has no cuRAND.
