# Run by CPack on the staged files. Their folders would else follow the umask of whoever builds the package.
execute_process(COMMAND chmod -R go=u-w ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
