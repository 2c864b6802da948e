#!/bin/sh
# Runs the template's user data, keeps its output, and notes that it succeeded.
script=/var/lib/heat-cfntools/cfn-userdata
log=/var/log/heat-provision.log
touch "$log" && chmod 600 "$log"
if [ "$(head -c 2 "$script")" = '#!' ]; then
    chmod 700 "$script"
    "$script" >>"$log" 2>&1
    status=$?
    cat "$log"
    [ "$status" = 0 ] || exit "$status"
else
    echo 'The user data is empty, or does not start with #!' >>"$log"
fi
touch /var/lib/heat-cfntools/provision-finished
