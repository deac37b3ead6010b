# Doxygen is not shown private members and friends, nor the namespace, which Breathe would declare on every page anew.
/^ private:$/,/^};$/{/^};$/!d}
/^ *friend .*;$/d
/^namespace weft {$/d
/^}  \/\/ namespace weft$/d

# A comment after a member describes that member.
s|\([;,]\)   *// |\1  ///< |
