# Writes the bytes of INPUT to OUTPUT as the elements of a C array.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE ".." "0x\\0," elements ${digits})
file(WRITE ${OUTPUT} ${elements})
