# A script that writes a hash of files as a C++ string:
#
#   cmake -DINPUTS=file;... -DOUTPUT=file -P Fingerprint.cmake
set(fingerprint "")
foreach(input IN LISTS INPUTS)
  file(SHA1 ${input} own)
  string(SHA1 fingerprint ${fingerprint}${own})
endforeach()
file(WRITE ${OUTPUT} "\"${fingerprint}\"\n")
