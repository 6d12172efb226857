// The prelude has all of this header (see hip.cuh).
