freshet_add_folders(bulk)
