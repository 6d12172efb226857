# Writes OUTPUT, which holds the text of each of INPUTS in headers/, and a hash of them all.
set(rows "")
set(version "")
foreach(input IN LISTS INPUTS)
  file(READ ${input} text)
  string(SHA256 version "${version}${input}${text}")
  if(input MATCHES "^headers/(.*)")
    string(APPEND rows "{\"${CMAKE_MATCH_1}\", R\"header(${text})header\"},\n")
  endif()
endforeach()
file(WRITE ${OUTPUT} "constexpr EmbeddedHeader Headers[] = {\n${rows}};\n"
                     "constexpr StringLiteral Version = \"${version}\";\n")
