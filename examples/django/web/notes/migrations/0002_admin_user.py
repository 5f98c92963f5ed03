"""Makes the user "admin", once. From then on its password is changed in the admin."""

import os

from django.contrib.auth.hashers import make_password
from django.db import migrations


def create_admin(apps, _schema_editor):
    password = make_password(os.environ["ADMIN_PASSWORD"])
    apps.get_model("auth", "User").objects.create(username="admin", password=password, is_staff=True, is_superuser=True)


class Migration(migrations.Migration):
    dependencies = (("notes", "0001_initial"), ("auth", "0012_alter_user_first_name_max_length"))
    operations = (migrations.RunPython(create_admin),)
