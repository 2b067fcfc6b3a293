#compdef accrete
# Completion of accrete in zsh. The program knows its commands and options, so it is asked.

local -a candidates
candidates=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
if (($#candidates)); then
    candidates=(${${candidates%$'\t'}/$'\t'/:})
    _describe accrete candidates
else
    compset -P '--[^=]#='
    _files
fi
