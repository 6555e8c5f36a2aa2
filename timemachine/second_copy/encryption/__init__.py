"""Encryption, all of it done by age.

Each encrypted place has one age identity, which is the recovery key. `key.age` there holds it under the passphrase,
and this computer keeps it in its private data. The public half is stored nowhere, so no one else can forge a file.
"""
